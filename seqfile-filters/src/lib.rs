//! Hadoop's regex, percent and MD5 record filters, and a few more.
