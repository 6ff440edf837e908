//! An MCP server light enough to run 200 times over. It is built with plain `rustc`, so it reads JSON by searching.
//!
//! Usage: server NAME TOOLS JOURNAL [DESCRIPTION_BYTES]
//!
//! Every tool takes `{"call": N, "bytes": B}` and answers "NAME N" and B dots. N goes into the journal before any
//! answer is written. What is read together is answered in reverse, so that order alone never pairs two messages.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};

fn main() -> io::Result<()> {
    let args: Vec<String> = std::env::args().collect();
    let (name, tools) = (&args[1], args[2].parse().expect("a number of tools"));
    let description = "d".repeat(args.get(4).map_or(200, |bytes| bytes.parse().expect("a size")));
    let mut journal = File::options().create(true).append(true).open(&args[3])?;
    let mut stdin = BufReader::with_capacity(64 << 10, io::stdin());
    let (mut line, mut calls, mut replies) = (String::new(), Vec::new(), Vec::new());

    while stdin.read_line(&mut line)? > 0 {
        if let Some(id) = value(&line, "\"id\":") {
            let outcome = match value(&line, "\"method\":").unwrap_or_default().trim_matches('"') {
                "initialize" => format!(
                    r#""result":{{"protocolVersion":"2025-11-25","capabilities":{{"tools":{{"listChanged":true}}}},"serverInfo":{{"name":"{name}","version":"1"}}}}"#
                ),
                "tools/list" => {
                    let tool = |n| {
                        format!(r#"{{"name":"t{n}","description":"{description}","inputSchema":{{"type":"object"}}}}"#)
                    };
                    format!(r#""result":{{"tools":[{}]}}"#, (0..tools).map(tool).collect::<Vec<_>>().join(","))
                }
                "tools/call" => {
                    let number = |key| value(&line, key).and_then(|text| text.parse::<u32>().ok()).unwrap_or(0);
                    let (call, dots) = (number("\"call\":"), ".".repeat(number("\"bytes\":") as usize));
                    // Four bytes never straddle a page, so a SIGKILL cannot leave half an entry.
                    calls.extend(call.to_le_bytes());
                    format!(r#""result":{{"content":[{{"type":"text","text":"{name} {call}{dots}"}}]}}"#)
                }
                _ => r#""error":{"code":-32601,"message":"Method not found"}"#.to_owned(),
            };
            replies.push(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},{outcome}}}\n"));
        }
        line.clear();
        if !stdin.buffer().contains(&b'\n') || replies.iter().map(String::len).sum::<usize>() > 1 << 20 {
            journal.write_all(&std::mem::take(&mut calls))?;
            replies.reverse();
            io::stdout().write_all(std::mem::take(&mut replies).concat().as_bytes())?;
        }
    }
    Ok(())
}

/// The text of the plain value after the first `key`.
fn value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_once(key)?.1.split([',', '}']).next()
}
