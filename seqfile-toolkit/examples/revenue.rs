//! Adds up a Hive table's orders for each customer:
//! `cargo run --example revenue testdata/tutorial/orders testdata/tutorial/orders.sql`.

use std::collections::BTreeMap;

use seqfile_toolkit::model::Decimal;
use seqfile_toolkit::{Error, ReadOptions, Result, deserialize};
use serde::Deserialize;

/// The table's other columns are passed over.
#[derive(Deserialize)]
struct Order {
    customer: String,
    total: Option<Decimal>,
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, ddl] = &arguments[..] else { return Err(Error::usage("name a table's folder and its DDL")) };

    let mut cents_by_customer = BTreeMap::<String, i128>::new();
    for order in deserialize(ReadOptions::new().ddl(ddl).open([folder])?) {
        let Order { customer, total } = order?;
        if let Some(total) = total {
            *cents_by_customer.entry(customer).or_default() += total.rescale(18, 2)?.unscaled();
        }
    }

    for (customer, cents) in cents_by_customer {
        println!("{customer}\t{}", Decimal::new(cents, 2)?);
    }
    Ok(())
}
