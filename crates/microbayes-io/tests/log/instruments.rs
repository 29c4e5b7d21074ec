//! Logs as instruments and firmware write them.

use std::io::Write;

use super::read;

const CLEAN: &str = "raw,temp\n1265,23.02\n1300,-5.5\n1710,45\n1500,35.25\n";
const ROWS: [(u32, f64); 4] = [(1265, 23.02), (1300, -5.5), (1710, 45.0), (1500, 35.25)];

/// The rows under `head`, with RAW, HEX and TEMP in `line` replaced.
fn log(head: &str, line: &str) -> String {
    let lines = ROWS.map(|(raw, temp)| {
        let line = line.replace("HEX", &format!("{raw:#06X}")).replace("RAW", &raw.to_string());
        line.replace("TEMP", &temp.to_string()) + "\n"
    });
    head.to_owned() + &lines.concat()
}

#[track_caller]
fn check(text: impl AsRef<[u8]>, columns: [&str; 2]) -> super::Read {
    let shown = String::from_utf8_lossy(&text.as_ref()[..text.as_ref().len().min(400)]);
    let read = read(&text, &columns).unwrap_or_else(|error| panic!("{error}\n{shown}"));
    assert_eq!(read.rows, ROWS.map(|(raw, temp)| vec![f64::from(raw), temp]), "{shown}");
    read
}

#[test]
fn an_instrument_s_table_gives_the_clean_rows_by_name_and_by_number() {
    for (head, line) in [
        ("X_Value\traw\ttemp\tComment\n", "0.5\tRAW\tTEMP"),
        (
            "Bench\t\nChannels\t2\t\t\nSamples\t50\t50\t\nX0\t0.0\t0.0\t\nEnd\t\t\t\nX\traw\ttemp\tComment\n",
            "\tRAW\tTEMP",
        ),
        ("X,raw,temp,Start,Increment,\nSequence,Volt,Volt,-6.0e-03,1.0e-05\n", "7,RAW,TEMP,"),
        (
            "\"TOA5\",\"Shed\",\"CR300\",\"1\",\"7\"\nTIMESTAMP,raw,temp\nTS,mV,Deg C\n,Min,Avg\n",
            "\"2026-03-04 00:00:00\",RAW,TEMP",
        ),
        ("Rate,100,100\nGain,2,4\nt,raw,temp\n", "0.5,RAW,TEMP"),
        ("12:00:00.000 -> t,raw,temp\n", "12:00:01.345 -> 7,RAW,TEMP"),
        ("t,raw,temp\n", "0.5,HEX,TEMP°C"),
        ("t, raw, temp\n", "5ms, RAW mV, TEMP m/s2"),
        ("t (us), raw [counts], Temp (deg C)\n", "100, RAW, TEMP"),
    ] {
        check(log(head, line), ["raw", "temp"]);
        check(log(head, line), ["2", "3"]);
    }
    check(log("", "12:00:01.345 -> RAW,TEMP"), ["1", "2"]);
    assert_eq!(read("time,v\n,mV\n10:00:00,1\n10:00:01,2\n", &["v"]).unwrap().rows, [[1.0], [2.0]]);
    let headless = check(log("Rate,100,100\nGain,2,4\n", "0.5,RAW,TEMP"), ["2", "3"]);
    assert!(headless.notes.contains("line 2 is taken for a setting"), "{}", headless.notes);
    assert!(check(log("", "RAW,TEMPC"), ["1", "2"]).notes.contains("column 2 is in C"));
}

#[test]
fn labelled_lines_give_the_clean_rows() {
    for line in [
        "raw:RAW,temp:TEMP",
        "raw=RAW temp=TEMP",
        "raw = RAW temp = TEMP",
        "Raw: RAW\tTemp (C): TEMP",
        "Sensor raw: RAW counts  Temp: TEMP *C",
        "12:00:01.345 -> raw=HEX; temp=TEMPC; state=ok",
        "\x1b[0;32mI (100) temp: raw=RAW temp=TEMP\x1b[0m",
        "[00:00:01.250,000] \x1b[0m<inf> main: raw: RAW, temp: TEMP\x1b[0m",
        "0.001250 INFO  Reading { raw: RAW, temp: TEMP }\n└─ app::main @ src/main.rs:40",
        "{'raw': RAW, 'temp': TEMP}",
        r#"{"temp": TEMP, "note": "raw=1", "raw": RAW}"#,
        r#"I (5) mqtt: {"adc":{"raw":RAW},"temp":"TEMP"}"#,
    ] {
        check(log("", line), ["raw", "temp"]);
        let read = check(log("*** Booting ***\ntemp: sensor ready\n", line), ["raw", "temp"]);
        assert!(read.skipped >= 2 && read.notes.contains("from line 1"), "{}", read.notes);
    }
    check(log("", "raw=RAW temp=TEMP").replace('.', ","), ["raw", "temp"]);
    check(log("", r#"{"v":[RAW,TEMP]}"#) + r#"{"v":[1,2"#, ["v.0", "v.1"]);
    check(log("", "Gyro X: RAW, Accel X: TEMP"), ["gyro x", "accel x"]);
    check(log("raw: 12\ntemp: 5\nraw,temp,note\n", "RAW,TEMP,raw=1"), ["raw", "temp"]);
}

#[test]
fn a_doubtful_field_is_not_read_in_silence() {
    let refusal = |text: &str, column| read(text, &[column]).unwrap_err().to_string();
    assert!(refusal(&log("", "Gyro X: RAW, Accel X: TEMP"), "x").contains("two fields"));
    assert!(refusal(&log("", "raw=RAW temp=TEMP"), "t").ends_with("are \"raw\", \"temp\""));
    assert!(refusal("v=1.5V\nv=900mV\nv=1.2V\nv=1.3V\n", "v").contains("is not in V"));
    let notes = read(log("", "Gyro X: RAW\nAccel X: TEMP"), &["x"]).unwrap().notes;
    assert!(notes.contains("\"Accel X\", \"Gyro X\" are read as one"), "{notes}");
}

#[test]
fn the_usual_words_for_no_value_are_missing() {
    let text = log("raw,temp\nNA,1\n2,n/a\n#N/A,3\n4,null\n5,None\n", "RAW,TEMP");
    assert_eq!(check(text, ["raw", "temp"]).skipped, 5);
}

#[test]
fn a_packed_or_preallocated_file_is_read() {
    let gzip = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let packed = [gzip(&CLEAN[..20]), gzip(&CLEAN[20..])].concat();
    check(&packed, ["raw", "temp"]);
    assert!(read(&packed[..packed.len() - 12], &["raw"]).is_err());
    for blank in [0, 0xff] {
        let read = check([CLEAN.as_bytes(), &vec![blank; 8 << 20]].concat(), ["raw", "temp"]);
        assert_eq!(read.skipped, 0);
    }
    check(CLEAN.replace("\n1710", "\n\0\0\0\u{0}1710"), ["raw", "temp"]);
}
