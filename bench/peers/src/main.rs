//! kemlab beside rustls, OpenSSL and the floor that the primitives set, in memory and in one run.

mod case;
mod measure;
mod report;
mod stacks;

use std::io::Write;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use kemlab_tls::Side;

use measure::Effort;

/// Times kemlab beside rustls with aws-lc-rs, and OpenSSL where it is installed
#[derive(Parser)]
struct Cli {
    #[arg(long, value_enum, default_value = "table")]
    format: Format,
    /// Take a few samples only: enough to see that it runs, and too few to compare
    #[arg(long)]
    quick: bool,
    /// Time only the handshakes whose description contains this text
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Time only this stack's handshakes, as for a profiler
    #[arg(long, value_parser = ["kemlab", "rustls", "openssl", "floor"], requires = "only")]
    stack: Option<String>,
    /// Prints the bytes that an idle connection takes; a fresh process has a clean heap
    #[arg(long, hide = true, num_args = 2, value_names = ["STACK", "SIDE"])]
    idle: Option<Vec<String>>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    let effort = if cli.quick {
        Effort::QUICK
    } else {
        Effort::FULL
    };
    if let Some([stack, side]) = cli.idle.as_deref() {
        let side = if side == "client" {
            Side::Client
        } else {
            Side::Server
        };
        println!("{}", measure::idle_bytes_here(stack, side, effort)?);
        return Ok(());
    }
    if cfg!(debug_assertions) {
        eprintln!("warning: this is a debug build, so its times mean nothing; use --release");
    }
    let mut results = measure::Results {
        rows: measure::handshakes(cli.only.as_deref(), cli.stack.as_deref(), effort)?,
        ..Default::default()
    };
    if cli.only.is_none() {
        results.bulk = measure::bulk(effort)?;
        results.idle = measure::idle(cli.quick)?;
        results.threads = measure::threads(effort)?;
    }
    let text = match cli.format {
        Format::Table => report::table(&results),
        Format::Json => serde_json::to_string_pretty(&results)? + "\n",
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}
