hive(id int, tiny tinyint, small smallint, big bigint, ratio float, score double, flag boolean,
     name string, code varchar(8), blob binary, price decimal(10,2), day date, moment timestamp,
     tags array<string>, counts map<string,int>, place struct<city:string,zip:int>, grid array<array<int>>)
