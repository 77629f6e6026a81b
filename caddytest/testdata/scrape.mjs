// Fetches a URL four times, keeping cookies, and prints each status: scrape.mjs CLIENT URL HEADERS
import axios from "axios";
import { gotScraping } from "got-scraping";
import { Impit } from "impit";
import { CookieJar } from "tough-cookie";

const [client, url, given] = process.argv.slice(2);
const cookieJar = new CookieJar();
const headers = async () => ({ ...JSON.parse(given), Cookie: await cookieJar.getCookieString(url) });

/** @param {number} status @param {string[]} cookies */
async function keep(status, cookies = []) {
  for (const cookie of cookies) await cookieJar.setCookie(cookie, url);
  return status;
}

const get = {
  fetch: async () => fetch(url, { headers: await headers() }).then((r) => keep(r.status, r.headers.getSetCookie())),
  axios: async () => axios.get(url, { headers: await headers(), validateStatus: null, proxy: false }).then((r) => keep(r.status, r.headers["set-cookie"])),
  "got-scraping": async () => (await gotScraping({ url, cookieJar })).statusCode,
  impit: async () => (await new Impit({ browser: "chrome", ignoreTlsErrors: true, cookieJar }).fetch(url)).status,
}[client];
for (let i = 0; i < 4; i++) console.log(await get());
process.exit();
