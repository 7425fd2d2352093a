//! Flags that several commands share.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::str::FromStr;

use clap::{Arg, ArgAction, ArgMatches, Command};
use kemlab_lab::experiment::{Algorithms, Experiment, Group, SETTINGS, Setting, Settings, Use};
use kemlab_lab::{Remote, RunOptions};

use crate::failure::{Failure, Outcome};
use crate::terminal;

/// Where a command's settings are to take effect.
pub(crate) trait Choice {
    const USE: Use;
}

macro_rules! choices {
    ($($name:ident = $place:ident),+) => { $(
        #[derive(Debug)]
        pub(crate) struct $name;

        impl Choice for $name {
            const USE: Use = Use::$place;
        }
    )+ };
}

choices!(
    ForBench = Bench,
    InMemory = Memory,
    ForAdvice = Advise,
    ForLoad = Load,
    ForLink = Link,
    ForPaper = Reproduce
);

/// A flag for each setting that applies there.
#[derive(Debug)]
pub(crate) struct Flags<C>(Vec<(&'static Setting, String)>, PhantomData<C>);

fn chosen<C: Choice>() -> impl Iterator<Item = &'static Setting> {
    SETTINGS.iter().filter(|setting| setting.applies_to(C::USE))
}

impl<C> Flags<C> {
    pub(crate) fn settings(&self) -> Outcome<Settings> {
        self.naming(Algorithms::default())
    }

    /// The values are checked here and not by clap, whose errors take several lines.
    pub(crate) fn naming(&self, algorithms: Algorithms) -> Outcome<Settings> {
        let pairs: Vec<_> = self
            .0
            .iter()
            .map(|(setting, value)| (setting.name, value.as_str()))
            .collect();
        let settings = Settings::with_algorithms(algorithms).and(&pairs)?;
        for (setting, value) in &self.0 {
            if let Some(doubt) = setting.doubt(value) {
                terminal::note(&format!("--{}: {doubt}", setting.name));
            }
        }
        Ok(settings)
    }

    /// The experiment `name` under these flags, if one is named, and the flags by themselves. They
    /// may name the file's algorithms.
    pub(crate) fn over(
        &self,
        name: Option<&str>,
        files: &AlgorithmFiles,
    ) -> Outcome<(Option<Experiment>, Settings)> {
        let algorithms = files.read()?;
        let file = name
            .map(|name| Experiment::open(name, &algorithms))
            .transpose()?;
        let settings = self.naming(file.as_ref().map_or(algorithms, Experiment::algorithms))?;
        Ok((file.map(|file| file.with_flags(&settings)), settings))
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct AlgorithmFiles {
    /// Add the stand-ins of this file's [[algorithm]] tables: schemes given by their sizes and times
    #[arg(long = "algorithms", value_name = "FILE", help_heading = "Handshake")]
    algorithm_files: Vec<PathBuf>,
}

impl AlgorithmFiles {
    pub(crate) fn read(&self) -> Outcome<Algorithms> {
        let mut algorithms = Algorithms::default();
        self.algorithm_files
            .iter()
            .try_for_each(|path| algorithms.read(path))?;
        Ok(algorithms)
    }
}

/// An algorithm for keys that people rely on, and so no stand-in.
pub(crate) fn real<A: FromStr<Err = kemlab_crypto::Error>>(name: &str) -> Result<A, String> {
    name.parse().map_err(|error: A::Err| {
        let algorithms = Algorithms::default();
        let stand_in = algorithms
            .find(name)
            .ok()
            .and_then(|it| algorithms.stand_in_in(it));
        stand_in.map_or_else(
            || error.to_string(),
            |it| it.refusal("real keys or connections"),
        )
    })
}

impl<C: Choice> clap::Args for Flags<C> {
    fn augment_args(command: Command) -> Command {
        command.args(chosen::<C>().map(|setting| {
            let heading = match setting.group {
                Group::Algorithms | Group::Handshake => "Handshake",
                Group::Network => "Network",
                _ => "Sampling",
            };
            let arg = Arg::new(setting.name)
                .long(setting.name)
                .value_name(setting.value_name);
            let arg = arg
                .help(setting.help)
                .help_heading(heading)
                .action(ArgAction::Append);
            if setting.value_name == Setting::SWITCH {
                arg.num_args(0..=1).default_missing_value("yes")
            } else {
                // So that `--rtt -5ms` is told that it is negative.
                arg.allow_hyphen_values(heading != "Handshake")
            }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<C: Choice> clap::FromArgMatches for Flags<C> {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |setting: &'static Setting| {
            matches
                .get_many::<String>(setting.name)
                .into_iter()
                .flatten()
                .map(move |value| (setting, value.clone()))
        };
        Ok(Self(chosen::<C>().flat_map(given).collect(), PhantomData))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// An item of `--clients`. Clap splits the list first, so `1,024` comes here as `1` and `024`.
pub(crate) fn clients(item: &str) -> Result<u16, &'static str> {
    if item.len() == 3 && item.starts_with('0') {
        return Err("a comma separates values: write 1024 for one value, or 1,24 for a list");
    }
    let count = item.parse().ok().filter(|count| (1..=8192).contains(count));
    count.ok_or("the number of clients must be between 1 and 8192")
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Sampling")]
pub(crate) struct RunFlags {
    /// link is the kernel's TCP or UDP, model is computed, and auto is the link where it can run
    #[arg(long, default_value = "auto", ignore_case = true, value_parser = ["auto", "link", "model"])]
    engine: String,
    /// Keep every sample in this folder; the same command goes on from where it stopped
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl RunFlags {
    pub(crate) fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.engine = self.engine.parse().ok();
        options.out.clone_from(&self.out);
        options
    }
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Another host")]
pub(crate) struct RemoteFlags {
    /// Measure the HTTPS server at this address, over the real network
    #[arg(long, value_name = "HOST:PORT")]
    server: Option<String>,
    /// The root of its chain, or its Merkle Tree CA; it may be repeated [default: the system's roots]
    #[arg(long, value_name = "FILE", requires = "server")]
    trust: Vec<PathBuf>,
    /// The landmarks of that Merkle Tree CA
    #[arg(long, value_name = "FILE", requires = "trust")]
    landmarks: Option<PathBuf>,
    /// The name in its certificate [default: HOST]
    #[arg(long, value_name = "HOST", requires = "server")]
    name: Option<String>,
    /// The client's chain, for a server that asks for one
    #[arg(long, value_name = "FILE", requires_all = ["server", "key"])]
    cert: Option<PathBuf>,
    /// The client's key
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// Its chain, for tls13-cached and kemtls-pdk
    #[arg(long, value_name = "FILE", requires = "server")]
    server_cert: Option<PathBuf>,
}

impl RemoteFlags {
    /// The server, if one is named. It has its own keys and network, so `settings` may not choose them.
    pub(crate) fn remote(&self, settings: &Settings) -> Outcome<Option<Remote>> {
        let Some(address) = &self.server else {
            return Ok(None);
        };
        if let Some(setting) = settings.unfit_for(Use::Remote) {
            return Err(Failure::usage(format!(
                "--{} has no effect with --server, which has its own keys and network",
                setting.name
            )));
        }
        let identity = self.cert.as_deref().zip(self.key.as_deref());
        let anchors = crate::trust::Anchors::load(&self.trust, self.landmarks.as_deref())?;
        let remote = Remote::with_trust(
            address,
            self.name.as_deref(),
            anchors.roots,
            identity,
            self.server_cert.as_deref(),
        )?;
        Ok(Some(remote.with_mtc(anchors.mtc)))
    }
}
