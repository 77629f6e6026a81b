#!/usr/bin/env bash
# Installs Debian's DokuWiki in ./www, with some pages and history: dokuwiki.sh ORIGIN short|long
set -euo pipefail
cp -rL /usr/share/dokuwiki www
cp -r /var/lib/dokuwiki/data data
rm -r data/pages/wiki
mkdir conf
cp /etc/dokuwiki/{dokuwiki.php,license.php,mediameta.php,manifest.json,acronyms.conf,entities.conf,interwiki.conf,mime.conf,scheme.conf,smileys.conf,wordblock.conf} conf/
echo "<?php if (!defined('DOKU_CONF')) define('DOKU_CONF', '$PWD/conf/');" >www/inc/preload.php
cat >conf/local.php <<PHP
<?php
\$conf['savedir'] = '$PWD/data';
\$conf['baseurl'] = '$1';
\$conf['basedir'] = '/';
\$conf['userewrite'] = $([[ $2 == short ]] && echo 2 || echo 0);
\$conf['useacl'] = 1;
\$conf['updatecheck'] = 0;
\$conf['proxy'] = ['host' => '127.0.0.1', 'port' => 9, 'user' => '', 'pass' => '', 'ssl' => 0, 'except' => ''];
PHP
printf '*\t@ALL\t1\n*\t@user\t8\n' >conf/acl.auth.php
echo "admin:$(php -r 'echo password_hash("correct-horse-battery", PASSWORD_BCRYPT);'):Admin:admin@example.com:user" >conf/users.auth.php
for revision in 1 2; do
	for page in start okapi animals:quagga orphan; do
		echo "The ${page#*:}, revision $revision. [[:okapi]] [[:animals:quagga]] [[:missing]] {{:wiki:dokuwiki-128.png}}" >text
		php www/bin/dwpage.php commit -m edit text "$page" >/dev/null 2>&1
	done
	sleep 1 # a revision is named by its second
done
php www/bin/indexer.php -q
