//! A pipe whose writer is slow, and never closes it.

use std::io::{Write, pipe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use microbayes_io::{Column, Log, Options, Source};

#[test]
fn rows_come_before_the_end_and_a_stop_drops_only_the_unfinished_line() {
    let ((reader, mut writer), stop) = (pipe().unwrap(), Arc::new(AtomicBool::new(false)));
    writer.write_all(b"boot\r\nt,v\r\n1,9.5\r\n2,10\r\n3,-1\r\n4,2.5\r\n5,3\r\n").unwrap();
    let source = Source::new("port", reader).live(stop.clone());
    let mut log = Log::open(source, &[Column::number("v")], &Options::default()).unwrap();
    let mut values = std::iter::from_fn(|| Some(log.next_row().unwrap()?.numbers()[0]));
    assert_eq!(values.by_ref().take(5).collect::<Vec<_>>(), [9.5, 10.0, -1.0, 2.5, 3.0]);
    writer.write_all(b"6,12.5\r\n7,1").unwrap();
    stop.store(true, Ordering::SeqCst);
    assert_eq!(values.collect::<Vec<_>>(), [12.5]);
}
