//! Sort, merge and composite join in Hadoop's key order.
