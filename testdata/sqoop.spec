sqoop(id int, big bigint, ratio real, score double, paid boolean, name varchar, code varbinary,
      price decimal(10,2), huge decimal(30,2), due date, opens time, placed timestamp)
