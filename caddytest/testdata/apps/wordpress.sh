#!/usr/bin/env bash
# Installs Debian's WordPress in ./www, with some posts and comments: wordpress.sh ORIGIN short|long DATABASE_PORT
set -euo pipefail
cp -rL /usr/share/wordpress www 2>/dev/null || true # some of its links lead to optional packages
rm -f www/wp-config.php
cat >www/wp-config.php <<PHP
<?php
foreach (['DB_NAME' => 'blog', 'DB_USER' => 'root', 'DB_PASSWORD' => '', 'DB_HOST' => '127.0.0.1:$3', 'WP_HOME' => '$1', 'WP_SITEURL' => '$1',
	'WP_HTTP_BLOCK_EXTERNAL' => true, 'WP_PROXY_HOST' => '127.0.0.1', 'WP_PROXY_PORT' => 9, 'AUTOMATIC_UPDATER_DISABLED' => true,
	'DISABLE_WP_CRON' => true, 'WP_DEFAULT_THEME' => 'twentytwentythree'] as \$name => \$value) define(\$name, \$value);
\$table_prefix = 'wp_';
if (!defined('ABSPATH')) define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
PHP
mariadb --no-defaults --host 127.0.0.1 --port "$3" -e 'create database blog'
STYLE=$2 php <<'PHP'
<?php
define('WP_INSTALLING', true);
function wp_new_blog_notification() {}
require 'www/wp-load.php';
require 'www/wp-admin/includes/upgrade.php';
wp_install('Test Blog', 'admin', 'admin@example.com', true, '', 'correct-horse-battery');
foreach (['show_avatars' => 0, 'posts_per_page' => 2, 'default_pingback_flag' => 0] as $name => $value) update_option($name, $value);
$wp_rewrite->set_permalink_structure(getenv('STYLE') == 'short' ? '/%postname%/' : '');
foreach (['Orphan', 'Quagga', 'Okapi'] as $name) {
	$post = ['post_title' => $name, 'post_content' => "The $name, revision 1.", 'post_status' => 'publish', 'post_author' => 1, 'tags_input' => 'animals'];
	sleep(1); // The front page orders posts by their second.
	$id = wp_insert_post($post);
	wp_update_post(['ID' => $id, 'post_content' => "The $name, revision 2."]);
	foreach ([1, 2, 3] as $n) wp_insert_comment(['comment_post_ID' => $id, 'comment_content' => "Comment $n", 'comment_author' => 'A reader']);
}
delete_option('rewrite_rules');
PHP
