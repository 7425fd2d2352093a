//! Chains as public CAs issue them, from the OpenSSL on `PATH`.

use std::{env, fs, process::Command};

use kemlab_pki::Certificate;
use tempfile::TempDir;

const SECTIONS: &str = "
[req]
distinguished_name = none
[none]
[root]
basicConstraints = critical, CA:TRUE
subjectKeyIdentifier = hash
[ca]
basicConstraints = critical, CA:TRUE
keyUsage = critical, digitalSignature, keyCertSign, cRLSign
subjectKeyIdentifier = hash
authorityKeyIdentifier = keyid, issuer:always
certificatePolicies = 2.23.140.1.2.1
crlDistributionPoints = URI:http://crl.test/root.crl
[nameless]
basicConstraints = CA:FALSE
[client]
extendedKeyUsage = clientAuth
[leaf]
keyUsage = critical, digitalSignature, keyEncipherment
extendedKeyUsage = serverAuth, clientAuth
subjectKeyIdentifier = hash
authorityKeyIdentifier = keyid
authorityInfoAccess = OCSP;URI:http://ocsp.test, caIssuers;URI:http://ca.test/ca.der
certificatePolicies = 2.23.140.1.2.1, 1.3.6.1.4.1.32473.1
crlDistributionPoints = URI:http://crl.test/ca.crl
";

/// The length of the signature in each of a leaf's two SCTs.
pub(crate) const SCT_SIGNATURE_LEN: usize = 71;

pub(crate) struct OpenSsl(TempDir);

impl OpenSsl {
    /// `None`, with a note, if there is no OpenSSL.
    pub(crate) fn find() -> Option<Self> {
        let openssl = Self(TempDir::new().unwrap());
        let names: Vec<_> = (0..30).map(|n| format!("DNS:*.host{n}.test")).collect();
        let sct = format!(
            "007600{}000004030047{}",
            "5a".repeat(40),
            "a5".repeat(SCT_SIGNATURE_LEN)
        );
        let config = format!(
            "{SECTIONS}subjectAltName = {}\n1.3.6.1.4.1.11129.2.4.2 = DER:0481f200f0{sct}{sct}\n",
            names.join(",")
        );
        fs::write(openssl.0.path().join("config"), config).unwrap();
        if openssl.run("version").is_ok_and(|version| {
            version.starts_with("OpenSSL") && !version.starts_with("OpenSSL 1.")
        }) {
            return Some(openssl);
        }
        assert!(
            env::var("KEMLAB_REQUIRE_ALL").as_deref() != Ok("1"),
            "OpenSSL 3 is needed"
        );
        eprintln!("SKIPPED: there is no OpenSSL 3 on PATH");
        None
    }

    pub(crate) fn run(&self, arguments: &str) -> Result<String, String> {
        let kept = ["PATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT"];
        let output = Command::new("openssl")
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env_clear()
            .envs(
                kept.into_iter()
                    .filter_map(|name| Some((name, env::var_os(name)?))),
            )
            .env("OPENSSL_CONF", "config")
            .output()
            .map_err(|error| error.to_string())?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into()),
            false => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    }

    /// Makes the key `name`, with the arguments of `genpkey` after `-algorithm`, and its request.
    pub(crate) fn key(&self, name: &str, algorithm: &str) {
        self.run(&format!("genpkey -out {name}.key -algorithm {algorithm}"))
            .unwrap();
        self.run(&format!(
            "req -new -key {name}.key -subj /C=NL/O=Tests/CN={name} -out {name}.csr"
        ))
        .unwrap();
    }

    /// Certifies the key `name` as `NAME.pem`, with the extensions of `section`.
    pub(crate) fn issue(
        &self,
        name: &str,
        issuer: &str,
        section: &str,
        flags: &str,
    ) -> Certificate {
        let signer = match name == issuer {
            true => format!("-signkey {name}.key"),
            false => format!("-CA {issuer}.pem -CAkey {issuer}.key"),
        };
        let extensions = match section {
            "" => String::new(),
            _ => format!("-extfile config -extensions {section}"),
        };
        self.run(&format!(
            "x509 -req -in {name}.csr -out {name}.pem {signer} {extensions} {flags}"
        ))
        .unwrap();
        Certificate::load(self.0.path().join(format!("{name}.pem")))
            .unwrap()
            .remove(0)
    }

    pub(crate) fn save(&self, name: &str, certificates: &[Certificate]) {
        let pem: String = certificates.iter().map(Certificate::to_pem).collect();
        fs::write(self.0.path().join(name), pem).unwrap();
    }
}
