BEGIN TRANSACTION;
CREATE TABLE agents (id TEXT PRIMARY KEY, facts BLOB NOT NULL);
INSERT INTO "agents" VALUES('33c081428b60',CAST('{"id":"33c081428b60","name":"shop","cli":"claude","cwd":"/sandbox/project","root":"/sandbox/project","project":"/sandbox/project","branch":"main","started":1798210836.9199867,"ended":0,"status":"idle","model":"claude-sonnet-4-5","session":"33c081428b60","transcript":null,"context":"bdee4481","turn":1,"in_turn":true,"step":2,"steps":2,"sent_back":0,"planning":false,"subagents":[{"id":"Read the docs","description":"Read the docs","kind":"Explore","started":1798210838.4298222,"active":1798210838.4298222,"ended":null,"status":"running","reason":"","steps":0,"tools":0,"repeats":0,"tokens":null,"cost":null,"compactions":0}],"private":null,"pending":[{"card":"caveman","text":"Caveman mode is off. Disregard its rules, and answer in your normal style from now on.","reason":"back to normal","subagent":null,"ms":0,"lasting":true}]}' AS BLOB));
CREATE TABLE arrows (
        agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE, card TEXT NOT NULL, options BLOB NOT NULL,
        since REAL NOT NULL, granted INTEGER NOT NULL, leaving INTEGER NOT NULL, state BLOB NOT NULL,
        PRIMARY KEY (agent, card)
    );
INSERT INTO "arrows" VALUES('33c081428b60','radar',CAST('{}' AS BLOB),1.79821083694509339335e+09,0,0,CAST('{}' AS BLOB));
INSERT INTO "arrows" VALUES('33c081428b60','reminders',CAST('{"rules":[{"tool":"Bash(echo *)","message":{"target":"suffix_system","content":"MARK-1"}}]}' AS BLOB),1.79821083750172805784e+09,0,0,CAST('{"watched":[],"cooldowns":{"":["bdee4481",{"rule-0-Bash(echo *):ba83635":2}]}}' AS BLOB));
INSERT INTO "arrows" VALUES('33c081428b60','observer',CAST('{}' AS BLOB),1.7982108377899973392e+09,0,0,CAST('{"wires":{"prompts":1,"allowed":{},"tripped":[],"made":[],"failed_run":"","checker_failing":false,"last_answer":""}}' AS BLOB));
INSERT INTO "arrows" VALUES('33c081428b60','dangerous',CAST('{}' AS BLOB),1.79821083805954933161e+09,1,0,CAST('{}' AS BLOB));
CREATE TABLE defaults (
        project TEXT NOT NULL, card TEXT NOT NULL, options BLOB NOT NULL, consent INTEGER, PRIMARY KEY (project, card)
    );
INSERT INTO "defaults" VALUES('','radar','{}',0);
INSERT INTO "defaults" VALUES('','caveman',CAST('{"level":"lite"}' AS BLOB),0);
CREATE TABLE opt_outs (project TEXT NOT NULL, card TEXT NOT NULL, PRIMARY KEY (project, card));
INSERT INTO "opt_outs" VALUES('/sandbox/project','radar');
CREATE TABLE things (name TEXT PRIMARY KEY, value BLOB NOT NULL);
INSERT INTO "things" VALUES('port',CAST('42363' AS BLOB));
COMMIT;
PRAGMA user_version = 2;
