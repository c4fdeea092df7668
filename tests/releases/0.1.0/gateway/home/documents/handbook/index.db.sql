PRAGMA application_id = 1382966380;
PRAGMA user_version = 0;
PRAGMA journal_mode = wal;
BEGIN;
CREATE TABLE versions (part TEXT PRIMARY KEY, version INTEGER NOT NULL);
CREATE TABLE collections (name TEXT PRIMARY KEY, changes INTEGER NOT NULL);
CREATE TABLE documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    collection TEXT NOT NULL,
    path TEXT,  -- NULL once the file has changed or gone; that version stays, for what cited it
    json TEXT NOT NULL,
    UNIQUE (collection, path)
);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, statement TEXT, certainty REAL, hidden INTEGER,
    gist TEXT, headings TEXT, text TEXT, rest BLOB
);
CREATE INDEX marked_pages ON pages (id, statement, certainty, hidden) WHERE statement != '' OR hidden = 1;
CREATE TABLE copies (collection TEXT, version TEXT, data BLOB NOT NULL, PRIMARY KEY (collection, version));
CREATE VIRTUAL TABLE pages_words USING fts5 (
    headings, text, content = pages, content_rowid = id, tokenize = 'porter unicode61 remove_diacritics 2'
);
CREATE TABLE pages_vectors (id INTEGER PRIMARY KEY, vector BLOB);
CREATE INDEX pages_unembedded ON pages_vectors (id) WHERE vector IS NULL;
INSERT INTO versions VALUES ('documents', 1);
INSERT INTO collections VALUES ('', 2);
INSERT INTO documents VALUES (1, '', '/srv/example/home/uploads/handbook/leave.md', '{"name":"leave.md","path":"/srv/example/home/uploads/handbook/leave.md","version":"f5328a4894be038db815564af98e79bf8262b5b278926d94b6396b229946db1b","stamp":[38,1798888448268645964,1798888448268645964],"ocr":false,"id":0,"title":"Leave","pages":1,"scanned":0,"about":{"names":[],"tickers":[],"stem":"leave","period":{},"folders":[]},"warnings":[],"added":1798888448.433718}');
INSERT INTO pages VALUES (16777217, '', 0.0, 0, 'Leave; Staff have days of leave.', 'Leave', '# Leave

Staff have 27 days of leave.', X'82a474657874a0a868656164696e677391a54c65617665');
INSERT INTO pages_vectors VALUES (16777217, X'bd246e28752ab8296e2c149c06a12faf879d7293662ccb2878a8cd240c27f1aa5ea697a79b22d71c02a650a57bae1b29bf29ec29c7a7fa208ea07ea5cfa5622a8ba750a39824e32cd6256e1e9b29090523a693aaa02a052512a98a2812aa19a929a2562e632871a625a6392e04246714d92e63ae9118bf294da7c32883a84d2002a98dacdd9fb4a2451a01a490ac2ca9de24472882220f280a26e121722d90afc290072dfa2156285bac6ba8be2862a4432dcea5f62c7c2eff282eab11aa9cb0e4a80c31f1a9692d0d224227b0a63aac1da5eca931a6bdaddeac9cac80a8a82c79a6c4aa4124552896aad2280a0fde28af2cd029f0ab2fa210af5e1e592e0080bca7f3aa3625a628263052a944ab4728022fc3aa8324a7abd8a2e9af062475a4aa2f471f792c0223ff2b49a037a2912afa299fa5b4a942a9501a39285229aa262a25651d14aa4e2214aae3a088266fac27abffab272872a2142883aac02c27a65527332dd52822a42c2c20a93a26bc0b9619ea28172a25ac8f2dd82c31a2092bf59f9ba9eaa9f8acb3248aa82aa3ee2a612703a41dadd7a7cb9b4aa1cb23549a95284d2483a2f6a82530f6a3bc2d6fa9c6a4c91c29aa90a463221a28752c0000522418a6b4ae07a88f1d4f2876a1712cdeacb92ddfa77ea8e6aee72431ab4ca6ca2c8eafe7ab672a25210d26871cc52b492a90268925351c42af6aa412ac2dad58a57f275fa4c4acfeab62a51da6223074a0fbac342e4fa422a6a928761baca96ba24c9b1f288ca000a795a2c8a3e9a9ada0cfae42a4ab9c7d297dadf8a0c8299825ecae6fac0d2bfe2a851d829ccea9ebaab6ab11aa6c28b019acac63ad4f206ead1aac2d1c28289991c8a5182e9fa88d285f22552d56a9452b1f29191d0080222704a6f32f8bab9c2bbdb0a8297ca16c2c852fa22bdc206727e50e2e2cfb2a89269ca61ca701a967aac2a56ba9cea7a422b12cfca9ed298828f72dc229f825dda412a6b7a88e9159a8f1aa69a949a28f9b582d77a4d828969feda95b9d352985a7bdabb327ac97b11c7229252c8d1b622bd2a7b2a96c99d6a8ae27a4195426');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('documents', 1);
DELETE FROM pages_words_data;
INSERT INTO pages_words_data VALUES (1, X'010107');
INSERT INTO pages_words_data VALUES (10, X'000000000101010001010101');
INSERT INTO pages_words_data VALUES (137438953473, X'0000005603303237888080010601010501036461698880800106010106010468617665888080010601010401046c656176888080010a020101020801026f668880800106010107010573746166668880800106010103040c0d0e100c');
DELETE FROM pages_words_idx;
INSERT INTO pages_words_idx VALUES (1, X'', 2);
DELETE FROM pages_words_docsize;
INSERT INTO pages_words_docsize VALUES (16777217, X'0107');
DELETE FROM pages_words_config;
INSERT INTO pages_words_config VALUES ('version', 4);
COMMIT;
