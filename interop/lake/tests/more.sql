-- The tables of the other formats, beside those of shop.sql.
USE shop;

CREATE EXTERNAL TABLE striped STORED AS ORC AS SELECT * FROM packed;
-- Hive cannot write an empty list to Parquet.
CREATE EXTERNAL TABLE columnar STORED AS PARQUET AS SELECT * FROM packed WHERE id > 0;
CREATE EXTERNAL TABLE described (
  id int, big bigint, name string, raw binary, price decimal(7,2), sold date, tags array<string>,
  counts map<string,int>, place struct<city:string,since:date>) STORED AS AVRO;
INSERT INTO described SELECT id, big, name, raw, price, sold, tags, counts, place FROM default.samples;
CREATE EXTERNAL TABLE unused (n int) PARTITIONED BY (yr int);
CREATE VIEW cheap AS SELECT id FROM packed WHERE price > -5;

CREATE TRANSACTIONAL TABLE accounts (id int COMMENT 'the key', owner string) COMMENT 'who has what'
  PARTITIONED BY (p int) STORED AS ORC;
INSERT INTO accounts PARTITION (p = 1) VALUES (1, 'ann'), (2, 'bob'), (3, NULL);
INSERT INTO accounts PARTITION (p = 2) VALUES (4, 'di'), (5, 'ed');
UPDATE accounts SET owner = 'new' WHERE id = 2;

SET hive.archive.enabled=true;
CREATE TABLE shelved (n int) PARTITIONED BY (hr int);
ALTER TABLE shelved SET TBLPROPERTIES ('EXTERNAL'='FALSE');
LOAD DATA LOCAL INPATH '$folder/numbers/0' INTO TABLE shelved PARTITION (hr = 0);
LOAD DATA LOCAL INPATH '$folder/numbers/1' INTO TABLE shelved PARTITION (hr = 1);
ALTER TABLE shelved ARCHIVE PARTITION (hr = 0);
