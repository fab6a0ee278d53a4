CREATE EXTERNAL TABLE `parquet` (
  `id` int COMMENT 'the order',
  `name` varchar(10),
  `total` decimal(8,2),
  `tags` array<string>,
  `seen` timestamp)
PARTITIONED BY (
  `day` date)
STORED AS PARQUET
LOCATION 'file:///tmp/seqtool-0.3.0/parquet';
SET hive.msck.path.validation=ignore;
MSCK REPAIR TABLE `parquet`;
