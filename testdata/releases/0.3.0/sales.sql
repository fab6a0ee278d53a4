CREATE TABLE sales (id int COMMENT 'the order', name varchar(10), total decimal(8,2), tags array<string>, seen timestamp)
PARTITIONED BY (day date)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' COLLECTION ITEMS TERMINATED BY ','
