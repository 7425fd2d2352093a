//! The runner's flags. One that is neither known here nor left out in `config.json` fails its case.

use std::str::FromStr;

use anyhow::{Context, Result, bail};
use base64ct::{Base64, Encoding};
use kemlab_tls::pki::TrustAnchorId;

use crate::LeftOut;

/// Flags that shape the configuration. A final `=` marks one that takes a value.
const CONFIGURING: &str = "-server -trust-cert= -cert-file= -key-file= -new-x509-credential \
    -ocsp-response= -signed-cert-timestamps= -enable-ocsp-stapling -enable-signed-cert-timestamps \
    -curves= -key-shares= -no-key-shares -verify-prefs= -verify-peer \
    -require-any-client-certificate -host-name= -advertise-alpn= -select-alpn= -reject-alpn \
    -decline-ocsp-callback -skip-ticket -no-ticket -max-send-fragment= \
    -install-cert-compression-algs -install-one-cert-compression-alg= -requested-trust-anchors= \
    -cert-properties= -must-match-issuer";

/// Flags that shape a connection, or say what to expect of it.
const PER_CONNECTION: &str = "-port= -shim-id= -ipv6 -resume-count= -resumption-delay= -async \
    -implicit-handshake -no-op-extra-handshake -shim-writes-first -shim-shuts-down -read-size= \
    -check-close-notify -key-update -export-keying-material= -export-label= -export-context= \
    -export-traffic-secrets -read-with-unfinished-write -min-version= -max-version= -no-tls12 \
    -expect-alpn= -expect-advertised-alpn= -expect-server-name= -expect-curve-id= -expect-hrr \
    -expect-no-hrr -expect-session-miss -expect-no-session -expect-peer-signature-algorithm= \
    -expect-ocsp-response= -expect-signed-cert-timestamps= -expect-no-peer-cert \
    -expect-peer-cert-file= -expect-selected-credential= -expect-cipher-aes= \
    -expect-cipher-no-aes= -expect-verify-result -expect-peer-verify-pref= -expect-version= \
    -expect-peer-certificate-type= -expect-peer-match-trust-anchor \
    -expect-no-peer-match-trust-anchor -expect-peer-available-trust-anchors=";

/// Flags that ask for what kemlab does anyway, or that only BoringSSL's interface can tell apart or report.
/// `-signing-prefs` is here because kemlab signs with any scheme of its key that the peer offers.
const WITHOUT_EFFECT: &str = "-no-tls1 -no-tls11 -decline-alpn -use-export-context -renew-ticket \
    -server-preference -peek-then-read -signing-prefs= \
    -use-custom-verify-callback -use-early-callback -use-old-client-cert-callback \
    -use-ocsp-callback -set-ocsp-in-callback -use-ticket-callback -use-ticket-aead-callback \
    -expect-early-data-reason= -expect-msg-callback= \
    -install-ddos-callback -renegotiate-freely -expect-not-resumable-across-names \
    -no-legacy-server-connect -expect-no-session-id -expect-extended-master-secret \
    -expect-secure-renegotiation";

pub(crate) const TLS_1_3: u16 = 0x0304;

/// The flags of one connection, in order, each with its value or an empty one.
pub(crate) struct Flags(Vec<(String, String)>);

/// Whether `flag` takes a value, if it is in `list`.
fn find(list: &str, flag: &str) -> Option<bool> {
    let mut rests = list.split(' ').filter_map(|known| known.strip_prefix(flag));
    rests
        .find(|rest| matches!(*rest, "" | "="))
        .map(|rest| rest == "=")
}

/// Fails if `config.json` lists `need`: a flag, or a situation in words.
pub(crate) fn refuse_if_left_out(need: &str) -> Result<()> {
    static CONFIG: std::sync::LazyLock<serde_json::Value> = std::sync::LazyLock::new(|| {
        serde_json::from_str(include_str!("../config.json")).expect("config.json is JSON")
    });
    let features = CONFIG["LeftOut"].as_object().context("no LeftOut")?;
    let mut needs = features
        .iter()
        .filter_map(|(feature, needs)| Some((feature, needs.as_array()?)));
    match needs.find(|(_, needs)| needs.iter().any(|listed| listed == need)) {
        Some((feature, _)) => Err(LeftOut(feature.clone()).into()),
        None => Ok(()),
    }
}

/// Splits off a prefix such as `-on-resume`, which limits a flag to some connections.
fn scoped(argument: &str) -> (&str, &str) {
    let scopes = ["-on-initial", "-on-resume", "-on-retry", ""].into_iter();
    let mut splits = scopes.filter_map(|scope| Some((scope, argument.strip_prefix(scope)?)));
    splits.next().unwrap_or_default()
}

impl Flags {
    /// Takes the flags for every connection, and those with the prefix `scope`.
    pub(crate) fn parse(arguments: &[String], scope: &str) -> Result<Self> {
        for argument in arguments {
            refuse_if_left_out(scoped(argument).1)?;
        }
        let (mut arguments, mut flags) = (arguments.iter(), Self(Vec::new()));
        while let Some(argument) = arguments.next() {
            let (prefix, flag) = scoped(argument);
            let lists = [CONFIGURING, PER_CONNECTION, WITHOUT_EFFECT];
            let value = match lists.iter().find_map(|list| find(list, flag)) {
                Some(true) => arguments.next().context("a flag lacks its value")?,
                Some(false) => "",
                None => bail!("unknown flag {argument}"),
            };
            if prefix.is_empty() || prefix == scope {
                flags.0.push((flag.into(), value.into()));
            }
        }
        if flags.number("-max-version")?.unwrap_or(TLS_1_3) < TLS_1_3 {
            refuse_if_left_out("a -max-version below TLS 1.3")?;
        }
        Ok(flags)
    }

    pub(crate) fn configure_alike(&self, other: &Self) -> bool {
        let is_configuring = |(flag, _): &(&str, &str)| find(CONFIGURING, flag).is_some();
        self.iter()
            .filter(is_configuring)
            .eq(other.iter().filter(is_configuring))
    }

    /// Whether the case expects the stack to take a version before TLS 1.3.
    pub(crate) fn allows_older_versions(&self) -> Result<bool> {
        Ok(!self.has("-no-tls12") && self.number("-min-version")? != Some(TLS_1_3))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(flag, value)| (&**flag, &**value))
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.iter()
            .filter_map(move |(flag, value)| (flag == wanted).then_some(value))
    }

    pub(crate) fn text(&self, flag: &str) -> Option<&str> {
        self.values(flag).last()
    }

    pub(crate) fn has(&self, flag: &str) -> bool {
        self.text(flag).is_some()
    }

    pub(crate) fn numbers<T: FromStr>(&self, flag: &str) -> Result<Vec<T>> {
        let numbers = self.values(flag).map(|value| value.parse().ok());
        numbers
            .collect::<Option<_>>()
            .with_context(|| format!("{flag} is no number"))
    }

    pub(crate) fn number<T: FromStr>(&self, flag: &str) -> Result<Option<T>> {
        Ok(self.numbers(flag)?.pop())
    }
}

pub(crate) fn base64(text: &str) -> Result<Vec<u8>> {
    Base64::decode_vec(text)
        .ok()
        .context("a value is not base64")
}

/// The items of a list in which each has a length of `width` bytes before it.
pub(crate) fn items(mut list: &[u8], width: usize) -> Vec<Vec<u8>> {
    let next = || {
        let len = list.split_off(..width)?.iter();
        let len = len.fold(0, |len, &byte| len << 8 | usize::from(byte));
        list.split_off(..len).map(Vec::from)
    };
    std::iter::from_fn(next).collect()
}

pub(crate) fn anchor_ids(text: &str) -> Result<Vec<TrustAnchorId>> {
    let ids = items(&base64(text)?, 1).into_iter();
    ids.map(|id| Ok(TrustAnchorId::from_bytes(&id)?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(words: &str) -> Result<Flags> {
        let arguments: Vec<_> = words.split(' ').map(String::from).collect();
        Flags::parse(&arguments, "-on-resume")
    }

    #[test]
    fn only_a_listed_flag_leaves_a_case_out() {
        let is_left_out = |words| parse(words).err().map(|error| error.is::<LeftOut>());
        assert_eq!(is_left_out("-server -dtls"), Some(true));
        assert_eq!(is_left_out("-max-version 771"), Some(true));
        assert_eq!(is_left_out("-server -unheard-of"), Some(false));
        assert_eq!(is_left_out("-server -max-version 772"), None);
    }

    #[test]
    fn a_prefix_limits_a_flag_to_its_connection() {
        let flags = parse("-curves 1 -on-initial-curves 2 -on-resume-curves 3").unwrap();
        assert_eq!(flags.numbers::<u16>("-curves").unwrap(), [1, 3]);
    }
}
