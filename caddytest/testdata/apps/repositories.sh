#!/usr/bin/env bash
# Makes ./repos/{okapi,quagga}.git, with some history.
set -euo pipefail
for name in okapi quagga; do
	git init -q -b main "work/$name"
	(
		cd "work/$name"
		git config user.name Tester
		git config user.email tester@example.com
		mkdir docs
		cp /usr/share/cgit/cgit.png docs/logo.png
		for revision in 1 2 3; do
			printf '# The %s\n\nRevision %s. ![logo](docs/logo.png)\n' "$name" "$revision" | tee README.md >docs/guide.md
			git add . && git commit -q -m "Revision $revision"
		done
		git tag -a -m v1 v1 HEAD~
		git branch old HEAD~2
	)
	git clone -q --bare "work/$name" "repos/$name.git"
	echo "The $name" >"repos/$name.git/description"
	git -C "repos/$name.git" config http.receivepack true
done
