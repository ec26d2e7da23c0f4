BEGIN TRANSACTION;
CREATE TABLE journal (
        id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, agent_id TEXT NOT NULL, agent TEXT NOT NULL,
        card TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT NOT NULL, ms REAL, tokens INTEGER, data BLOB
    );
INSERT INTO "journal" VALUES(1,1.79821083694536352159e+09,'33c081428b60','shop','radar','on','',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(2,1.79821083694838476183e+09,'33c081428b60','shop','','started','startup',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(3,1.79821083719042968751e+09,'33c081428b60','shop','caveman','on','level=ultra',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(4,1.79821083750191330905e+09,'33c081428b60','shop','reminders','on','rules=[{''tool'': ''Bash(echo *)'', ''message'': {''target'': ''suffix_system'', ''content'': ''MAR',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(5,1.7982108377901568413e+09,'33c081428b60','shop','observer','on','',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(6,1.79821083805967736244e+09,'33c081428b60','shop','dangerous','on','',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(7,1.79821083842752766604e+09,'33c081428b60','shop','','prompted','5 characters',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(8,1.79821083842877674097e+09,'33c081428b60','shop','caveman','tell','built-in rules, level ultra',0.76,241,CAST('{"on":"prompted","text":"Caveman mode is on, level ultra. It replaces any earlier level, and holds until you are told that it is off.\n\nLead with the answer, and stop when it is given. Leave out:\n- greetings, thanks, apologies, praise and offers of more help\n- hedging; if you are unsure, say so once\n- recaps of the question "}' AS BLOB));
INSERT INTO "journal" VALUES(9,1.79821083842982220647e+09,'33c081428b60','shop','','subagent_started','Read the docs',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(10,1.79821083843188214302e+09,'33c081428b60','shop','','tool_finished','success: Bash echo hi',NULL,NULL,NULL);
INSERT INTO "journal" VALUES(11,1.79821083843249773974e+09,'33c081428b60','shop','reminders','tell','rule-0-Bash(echo *)',0.466,2,CAST('{"on":"Bash echo hi","call":"call-7","text":"MARK-1"}' AS BLOB));
INSERT INTO "journal" VALUES(12,1.79821083877184748653e+09,'33c081428b60','shop','caveman','off','',NULL,NULL,NULL);
CREATE INDEX by_agent ON journal (agent_id);
CREATE INDEX by_card ON journal (card) WHERE card != '';
CREATE INDEX effects_by_agent ON journal (agent_id) WHERE card != ''
    ;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('journal',12);
CREATE INDEX by_name ON journal (agent);
CREATE INDEX effects_by_name ON journal (agent) WHERE card != '';
COMMIT;
PRAGMA user_version = 2;
