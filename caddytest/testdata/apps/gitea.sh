#!/usr/bin/env bash
# Sets up Gitea in ./gitea, with one user: gitea.sh ORIGIN PORT
set -euo pipefail
mkdir gitea
cat >gitea/app.ini <<INI
RUN_USER = $(id -un)
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = $PWD/gitea
[server]
ROOT_URL = $1/
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $2
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[repository]
ENABLE_PUSH_CREATE_USER = true
DEFAULT_PUSH_CREATE_PRIVATE = false
[ui]
ISSUE_PAGING_NUM = 2
EXPLORE_PAGING_NUM = 1
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
INI
gitea --config gitea/app.ini migrate >/dev/null
gitea --config gitea/app.ini admin user create --username team --password correct-horse-battery --email team@example.com --must-change-password=false >/dev/null
