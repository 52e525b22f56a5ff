PRAGMA journal_mode = WAL;
BEGIN TRANSACTION;
CREATE TABLE facts (
            kind TEXT NOT NULL,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (kind, name)
        );
INSERT INTO "facts" VALUES('clone','@GIT_DIR@','{"repos":["@GIT_DIR@"],"renamed":[]}');
INSERT INTO "facts" VALUES('unpushed','@GIT_DIR@','1');
INSERT INTO "facts" VALUES('notes seen','@GIT_DIR@','"17ffd8dfaf828329b6a54a481eec856bda123275 f1fe27c2e76468c9b0c6ea45d5bf16e432673cf1"');
INSERT INTO "facts" VALUES('health','local @GIT_DIR@','{"at":1798188467.9382615,"faults":[],"notices":[],"has_answered":true,"failures":0,"retry_at":0,"rate_limited":false,"bad_token":""}');
INSERT INTO "facts" VALUES('pile','1','{"proposals":[{"uid":"78779a57efd8","source":"linter","title":"Unused import os","body":"","severity":"minor","anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":3,"end":null,"side":"new"},"kind":"unknown","post":"findings of linter","url":"","thread":"","label":"","category":"","regression":false,"mark":null,"resolved":false,"id":"P1"},{"uid":"21de1ad20d2b","source":"linter","title":"Missing return annotation","body":"","severity":"nit","anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":9,"end":null,"side":"new"},"kind":"unknown","post":"findings of linter","url":"","thread":"","label":"","category":"","regression":false,"mark":null,"resolved":false,"id":"P2"}],"notices":[],"last_number":2,"places":{},"groups":[],"apart":[],"stamp":"80820af9b016"}');
CREATE TABLE history (
            id INTEGER PRIMARY KEY,
            row INTEGER NOT NULL,
            at REAL NOT NULL,
            writer TEXT NOT NULL,
            cause TEXT NOT NULL,
            text TEXT NOT NULL
        );
INSERT INTO "history" VALUES(1,1,1.79818846716488552096e+09,'poll','poll','appeared: has commits that main lacks');
INSERT INTO "history" VALUES(2,2,1.79818846716522145277e+09,'poll','poll','appeared: has commits that main lacks');
INSERT INTO "history" VALUES(3,1,1.7981884672175672055e+09,'cli','cockpit finding add','1 finding added (F1)');
INSERT INTO "history" VALUES(4,1,1.79818846721762895589e+09,'cli','cockpit finding add','awaiting → ready: a draft is there');
INSERT INTO "history" VALUES(5,1,1.7981884672588145733e+09,'cli','cockpit finding add','1 finding added (F2)');
INSERT INTO "history" VALUES(6,1,1.79818846730367612844e+09,'cli','cockpit finding add','1 remark added (R1)');
INSERT INTO "history" VALUES(7,1,1.79818846737141418458e+09,'cli','cockpit record','round 1 by Me recorded on 896c3d8: request-changes, 1 major, 1 nit');
INSERT INTO "history" VALUES(8,1,1.79818846737147474291e+09,'cli','cockpit record','ready → waiting: I asked for changes in round 1');
INSERT INTO "history" VALUES(9,1,1.79818846745363068576e+09,'cli','cockpit note push','round 1 pushed');
INSERT INTO "history" VALUES(10,1,1.79818846759845876693e+09,'poll','poll','new head 3e43090, was 896c3d8');
INSERT INTO "history" VALUES(11,1,1.79818846759850883487e+09,'poll','poll','1 remark removed (R1)');
INSERT INTO "history" VALUES(12,1,1.7981884675985169411e+09,'poll','poll','waiting → awaiting: fixes pushed (3e43090)');
INSERT INTO "history" VALUES(13,1,1.79818846760852146153e+09,'poll','poll','findings re-anchored at 3e43090: 1 changed, 1 moved');
INSERT INTO "history" VALUES(14,1,1.79818846764669585227e+09,'cli','cockpit finding set','1 finding marked fixed (F1)');
INSERT INTO "history" VALUES(15,1,1.79818846764674544333e+09,'cli','cockpit finding set','awaiting → ready: a draft is there');
INSERT INTO "history" VALUES(16,1,1.79818846768769240382e+09,'cli','cockpit finding set','1 finding marked accepted (F2)');
INSERT INTO "history" VALUES(17,1,1.79818846776649212838e+09,'cli','cockpit record','round 2 by Me recorded on 3e43090: approve, nothing open');
INSERT INTO "history" VALUES(18,1,1.79818846776656389233e+09,'cli','cockpit record','ready → reviewed: I approved in round 2');
INSERT INTO "history" VALUES(19,1,1.79818846792150378224e+09,'poll','poll','new head 4a01036, was 3e43090');
INSERT INTO "history" VALUES(20,1,1.79818846792160034185e+09,'poll','poll','left alone: I settled it, and a push does not reopen it');
INSERT INTO "history" VALUES(21,1,1.79818846807384443288e+09,'cli','cockpit import','2 proposals arrived: 2 from linter');
INSERT INTO "history" VALUES(22,1,1.798188468115496397e+09,'cli','cockpit finding set','1 finding kept from proposals (F3)');
INSERT INTO "history" VALUES(23,1,1.798188468115537405e+09,'cli','cockpit finding set','reviewed → ready: I took it up again');
INSERT INTO "history" VALUES(24,1,1.79818846818060946459e+09,'cli','cockpit finding add','1 finding added (F4)');
INSERT INTO "history" VALUES(25,2,1.79818846821681070334e+09,'cli','cockpit skip','awaiting → skipped: I skipped it');
CREATE TABLE rows (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            repo TEXT NOT NULL,
            number INTEGER,
            branch TEXT NOT NULL,
            scope TEXT NOT NULL,
            tab TEXT NOT NULL,
            urgency INTEGER NOT NULL,
            position REAL NOT NULL,
            labels TEXT NOT NULL,
            words TEXT NOT NULL,
            announce INTEGER NOT NULL DEFAULT 0,
            record TEXT NOT NULL
        );
INSERT INTO "rows" VALUES(1,'@GIT_DIR@',NULL,'feature','local @GIT_DIR@','my turn',3,-1.79818846811481809614e+09,'author:author
repo:','feature feature import os author ready i took it up again',1,'{"request":{"repo":"@GIT_DIR@","forge":"local","number":null,"branch":"feature","head":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","title":"Import os","author":"Author","description":"","url":"","clone_url":"@GIT_DIR@","target":"main","target_tip":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","base":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","state":"open","updated_at":1798188467.0,"size":{"files":1,"added":8,"removed":0},"is_draft":false,"mine":false,"checks":"none","conflicts":false,"caveat":"","asks_me":false,"asks_teams":[],"stances":[],"events":[],"node":"","stamp":"723d02f08ca29117a735"},"status":"ready","why":"I took it up again","arrival":"by-hand","since":1798188468.114818,"mark":{"head":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","base":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","at":0.0,"events":[]},"filed":false,"left_alone":[],"news":"","draft":{"head":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","base":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","findings":[{"id":"F3","uid":"78779a57efd8","severity":"minor","title":"Unused import os","anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":3,"end":null,"side":"new"},"body":"","outcome":"open","reason":"","category":"","regression":false,"source":"linter","by":"Me <me@example.com>","origin":null,"was":"","extras":[]},{"id":"F4","uid":"bef02aa438b8","severity":"major","title":"Hides an empty input","anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":10,"end":null,"side":"new"},"body":"","outcome":"open","reason":"","category":"","regression":false,"source":"","by":"Me <me@example.com>","origin":null,"was":"","extras":[]}],"summary":"Half a summary","verdict":null,"recording":""},"rounds":[{"commit":"896c3d838ca0fba0b3e69ea61dd53ba39d864d82","branch":"feature","number":1,"verdict":"request-changes","previous":"none","findings":[{"id":"F1","uid":"d6997596ff82","severity":"major","title":"Divides by zero","anchor":{"commit":"896c3d838ca0fba0b3e69ea61dd53ba39d864d82","path":"app.py","line":6,"end":null,"side":"new"},"body":"An empty list raises.","outcome":"open","reason":"","category":"","regression":false,"source":"","by":"Me <me@example.com>","origin":null,"was":"","extras":[]},{"id":"F2","uid":"3df4ba003ee6","severity":"nit","title":"No docstring","anchor":{"commit":"896c3d838ca0fba0b3e69ea61dd53ba39d864d82","path":"app.py","line":5,"end":null,"side":"new"},"body":"","outcome":"open","reason":"","category":"","regression":false,"source":"","by":"Me <me@example.com>","origin":null,"was":"","extras":[]}],"remarks":[{"id":"R1","uid":"36f9d94cc99a","severity":null,"title":"Why a list?","anchor":{"commit":"896c3d838ca0fba0b3e69ea61dd53ba39d864d82","path":"app.py","line":5,"end":null,"side":"new"},"body":"","outcome":"open","reason":"","category":"","regression":false,"source":"","by":"","origin":null,"was":"","extras":[]}],"summary":"One thing to fix.","reviewers":["Me <me@example.com>"],"date":"2026-12-25T08:47:47+00:00","pr":null,"base":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","extras":[],"faults":[],"pushed":true},{"commit":"3e43090d1b5ab55be19af8ded5384be0f715e178","branch":"feature","number":2,"verdict":"approve","previous":"896c3d838ca0fba0b3e69ea61dd53ba39d864d82","findings":[{"id":"F1","uid":"d6997596ff82","severity":"major","title":"Divides by zero","anchor":{"commit":"3e43090d1b5ab55be19af8ded5384be0f715e178","path":"app.py","line":8,"end":null,"side":"new"},"body":"An empty list raises.","outcome":"fixed","reason":"","category":"","regression":false,"source":"","by":"Me <me@example.com>","origin":{"commit":"896c3d838ca0fba0b3e69ea61dd53ba39d864d82","path":"app.py","line":6,"end":null,"side":"new"},"was":"","extras":[]},{"id":"F2","uid":"3df4ba003ee6","severity":"nit","title":"No docstring","anchor":{"commit":"3e43090d1b5ab55be19af8ded5384be0f715e178","path":"app.py","line":7,"end":null,"side":"new"},"body":"","outcome":"accepted","reason":"The name says it","category":"","regression":false,"source":"","by":"Me <me@example.com>","origin":null,"was":"","extras":[]}],"remarks":[],"summary":"","reviewers":["Me <me@example.com>"],"date":"2026-12-25T08:47:47+00:00","pr":null,"base":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","extras":[],"faults":[],"pushed":false}],"last_number":2,"first_number":1,"syncs":0,"note_faults":[],"places":{"d6997596ff82":{"anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":10,"end":null,"side":"new"},"drift":"changed","old_text":"    return total(items) / len(items)","missing":""},"3df4ba003ee6":{"anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":9,"end":null,"side":"new"},"drift":"moved","old_text":"","missing":""},"78779a57efd8":{"anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":3,"end":null,"side":"new"},"drift":"same","old_text":"","missing":""},"bef02aa438b8":{"anchor":{"commit":"4a01036f5d5e51f2566430d27d23f2684df6cbbd","path":"app.py","line":10,"end":null,"side":"new"},"drift":"same","old_text":"","missing":""}},"unsent":false,"sent":[],"clone":"@GIT_DIR@","proposed":{"linter":["78779a57efd8","21de1ad20d2b"]},"run":null,"key":1}');
INSERT INTO "rows" VALUES(2,'@GIT_DIR@',NULL,'other','local @GIT_DIR@','settled',0,-1.79818846821635556221e+09,'author:author
repo:','other other add another file author skipped i skipped it',0,'{"request":{"repo":"@GIT_DIR@","forge":"local","number":null,"branch":"other","head":"74698e9d823144ddb76ddfaae6eaa85783533c52","title":"Add another file","author":"Author","description":"","url":"","clone_url":"@GIT_DIR@","target":"main","target_tip":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","base":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","state":"open","updated_at":1798188466.0,"size":{"files":1,"added":1,"removed":0},"is_draft":false,"mine":false,"checks":"none","conflicts":false,"caveat":"","asks_me":false,"asks_teams":[],"stances":[],"events":[],"node":"","stamp":"b9edca13db82e48bfeb1"},"status":"skipped","why":"I skipped it","arrival":"branch","since":1798188468.2163556,"mark":{"head":"74698e9d823144ddb76ddfaae6eaa85783533c52","base":"29dc2a58c4dec6990ee0ed714423a4b96403b79a","at":0,"events":[]},"filed":false,"left_alone":[],"news":"","draft":{"head":"","base":"","findings":[],"summary":"","verdict":null,"recording":""},"rounds":[],"last_number":0,"first_number":1,"syncs":0,"note_faults":[],"places":{},"unsent":false,"sent":[],"clone":"","proposed":{},"run":null,"key":2}');
CREATE UNIQUE INDEX rows_by_number ON rows (repo, number) WHERE number IS NOT NULL;
CREATE UNIQUE INDEX rows_by_branch ON rows (repo, branch) WHERE number IS NULL;
CREATE INDEX rows_in_order ON rows (tab, urgency, position, key, scope, labels);
CREATE INDEX rows_to_announce ON rows (key) WHERE announce;
CREATE INDEX history_by_row ON history (row, id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('rows',2);
COMMIT;
PRAGMA user_version = 1;
