<?xml version="1.0" encoding="UTF-8"?>
<!-- Trino's own SequenceFile reader, which needs JDK 25. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>seqtool</groupId>
  <artifactId>trino</artifactId>
  <version>0</version>

  <dependencies>
    <dependency>
      <groupId>io.trino</groupId>
      <artifactId>trino-hive-formats</artifactId>
      <version>483</version>
    </dependency>
    <dependency>
      <groupId>io.trino</groupId>
      <artifactId>trino-spi</artifactId>
      <version>483</version>
    </dependency>
    <!-- Trino's codecs, which its own pom leaves optional. -->
    <dependency>
      <groupId>io.airlift</groupId>
      <artifactId>aircompressor-v3</artifactId>
      <version>3.7</version>
    </dependency>
  </dependencies>
</project>
