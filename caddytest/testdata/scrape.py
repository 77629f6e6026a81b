"""Fetch a URL four times, keeping cookies, and print each status: scrape.py CLIENT URL HEADERS"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator, Iterator

TRIES = 4
client, url, headers = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])


async def with_aiohttp() -> None:
    import aiohttp

    async with aiohttp.ClientSession(headers=headers) as session:
        for _ in range(TRIES):
            async with session.get(url, ssl=False) as response:
                print(response.status)


def with_scrapy() -> None:
    import scrapy
    from scrapy.crawler import CrawlerProcess

    class Spider(scrapy.Spider):
        name = "spider"
        left = TRIES

        async def start(self) -> AsyncIterator[scrapy.Request]:
            yield scrapy.Request(url, headers=headers)

        def parse(self, response: scrapy.http.Response) -> Iterator[scrapy.Request]:
            print(response.status)
            self.left -= 1
            if self.left:
                yield scrapy.Request(url, headers=headers, dont_filter=True)

    process = CrawlerProcess({"HTTPERROR_ALLOW_ALL": True, "LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False})
    process.crawl(Spider)
    process.start()


if client == "aiohttp":
    asyncio.run(with_aiohttp())
elif client == "scrapy":
    with_scrapy()
else:
    if client == "requests":
        import requests

        session = requests.Session()
        session.trust_env = session.verify = False
    elif client == "httpx":
        import httpx

        session = httpx.Client(verify=False, follow_redirects=True)
    else:
        import curl_cffi

        session = curl_cffi.Session(impersonate="chrome", verify=False)
    for _ in range(TRIES):
        print(session.get(url, headers=headers).status_code)
