#!/usr/bin/env bash
# Installs Debian's MediaWiki in ./www, with some articles and history: mediawiki.sh ORIGIN short|long
set -euo pipefail
source=/usr/share/mediawiki
mkdir -p www/images data
ln -s $source/{index.php,load.php,api.php,rest.php,opensearch_desc.php,resources,skins} www/
php $source/maintenance/install.php --confpath "$PWD" --dbtype sqlite --dbpath "$PWD/data" --server "$1" --scriptpath "" \
	--pass correct-horse-battery "Test Wiki" Admin >/dev/null
[[ $2 == short ]] && path='/wiki/$1' || path='/index.php?title=$1'
cat >>LocalSettings.php <<PHP
\$wgArticlePath = '$path';
\$wgPingback = \$wgUseInstantCommons = false;
\$wgHTTPProxy = 'http://127.0.0.1:9';
\$wgCacheDirectory = '$PWD/data/cache';
\$wgUploadDirectory = '$PWD/www/images';
\$wgJobRunRate = 0;
PHP
export MW_CONFIG_FILE=$PWD/LocalSettings.php
for revision in 1 2 3; do
	for name in Okapi Quagga Orphan; do
		printf 'The %s, revision %s. See [[Okapi]] and [[Missing]]. [[Category:Animals]]\n' "$name" "$revision" >"data/$name"
	done
	echo "Welcome, revision $revision. [[Okapi]] [[Quagga]]" >"data/Main Page"
	php $source/maintenance/importTextFiles.php --overwrite --rc --user Admin data/{Okapi,Quagga,Orphan,Main\ Page} >/dev/null
done
php $source/maintenance/runJobs.php >/dev/null
