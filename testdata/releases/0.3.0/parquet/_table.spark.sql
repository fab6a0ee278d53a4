CREATE TABLE `parquet` (
  `id` int COMMENT 'the order',
  `name` varchar(10),
  `total` decimal(8,2),
  `tags` array<string>,
  `seen` timestamp_ntz)
USING parquet
PARTITIONED BY (
  `day` date)
LOCATION 'file:///tmp/seqtool-0.3.0/parquet';
MSCK REPAIR TABLE `parquet`;
