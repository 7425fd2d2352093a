//! A [`Trust`] in its two files: the CAs with their policies, and the landmarks.

use std::path::Path;

use super::{
    authority::Authority,
    landmarks::{Landmarks, Trusted},
    policy::{self, Policy},
    trust::{Ca, Trust},
};
use crate::{Certificate, Contents, Error, Invalid, TrustStore, pem, read_capped};

const MAX_LANDMARKS_LEN: u64 = 4 << 20;

impl Trust {
    /// The most CAs that a file may have.
    pub const MAX_CAS: usize = 256;

    /// Trusts the Merkle Tree CAs in a PEM or DER file, which may hold X.509 roots too. It gives
    /// `None` if there is no such CA. One with no `MTC POLICY` block needs no cosigner but itself.
    pub fn load(path: impl AsRef<Path>) -> Result<Option<Self>, Error> {
        Self::from_contents(&Contents::read_what_is_sound(path.as_ref())?)
    }

    /// As [`Self::load`], for a file that has been read.
    pub fn from_contents(contents: &Contents) -> Result<Option<Self>, Error> {
        Self::find_in(contents).map_err(|why| Error::file(contents.path(), why))
    }

    fn find_in(contents: &Contents) -> Result<Option<Self>, String> {
        let (mut roots, mut cas) = (Vec::new(), Vec::<Ca>::new());
        for (certificate, purposes) in contents.roots() {
            let authority = certificate.parse().and_then(|it| Authority::parse(&it));
            let Some(authority) = authority.map_err(|error| error.to_string())? else {
                continue;
            };
            let root = (certificate.clone(), purposes);
            match cas.iter().position(|ca| ca.authority.id == authority.id) {
                Some(at) if roots[at] == root => continue,
                Some(_) => return Err(format!("the CA {} has two certificates", authority.id)),
                None if cas.len() == Self::MAX_CAS => {
                    return Err(format!("it has over {} Merkle Tree CAs", Self::MAX_CAS));
                }
                None => roots.push(root),
            }
            cas.push(Ca {
                authority,
                policy: Policy::default(),
                landmarks: Landmarks::default(),
            });
        }
        // A damaged block may have been a policy, without which more would be accepted.
        if let Some(fault) = contents.faults().first()
            && (!cas.is_empty() || contents.blocks(policy::LABEL).next().is_some())
        {
            return Err(fault.clone());
        }
        add_policies(contents, &mut cas)?;
        if cas.is_empty() {
            return only_earlier_versions(contents).map_or(Ok(None), |why| Err(why.to_string()));
        }
        Ok(Some(Self {
            store: TrustStore::with_purposes(roots).map_err(|error| error.to_string())?,
            cas: cas.into(),
        }))
    }

    /// The CAs and their policies, for [`Self::load`].
    pub fn to_pem(&self) -> String {
        let mut text = String::new();
        for (ca, anchor) in self.cas.iter().zip(self.store.anchors.iter()) {
            let policy = ca.policy.encode(&ca.authority.id);
            let policy = policy.expect("a policy's parts have been DER before");
            text += &anchor.certificate().to_pem();
            text += &pem::encode(policy::LABEL, &policy);
        }
        text
    }

    /// The same CAs, with the landmarks in a file in place of their own. A line has a landmark's
    /// ID, and the start, the end and the hexadecimal hash of one of its subtrees.
    ///
    /// The file is trusted as the CAs' own file is: nothing checks that cosigners saw these hashes.
    pub fn with_landmarks(&self, path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = read_capped(path, MAX_LANDMARKS_LEN).map_err(|why| Error::file(path, why))?;
        let bytes =
            bytes.ok_or_else(|| Error::file(path, "it is over 4 MiB, too large for landmarks"))?;
        (self.with_landmarks_text(&pem::ascii(&bytes))).map_err(|why| Error::file(path, why))
    }

    /// As [`Self::with_landmarks`], for the text of such a file.
    pub fn with_landmarks_text(&self, text: &str) -> Result<Self, Error> {
        let (mut cas, mut is_empty) = (self.without_landmarks().cas.to_vec(), true);
        for (number, line) in (1..).zip(text.replace("\r\n", "\n").split(['\r', '\n'])) {
            let line = line.split('#').next().unwrap_or_default().trim();
            if !line.is_empty() {
                Trusted::parse(line)
                    .and_then(|(ca, trusted)| cas[self.place_of(&ca)?].landmarks.add(trusted))
                    .map_err(|why| Error::Input(format!("line {number}: {why}")))?;
                is_empty = false;
            }
        }
        match is_empty {
            true => Err(Error::Input("it has no landmark".into())),
            false => Ok(self.with_cas(cas)),
        }
    }

    /// The landmarks, for [`Self::with_landmarks`].
    pub fn landmarks_text(&self) -> String {
        let mut text = String::from("# landmark (CA.1.LOG.NUMBER), start, end, SHA-256\n");
        for ca in self.cas.iter() {
            text.extend(ca.landmarks.iter().map(|it| it.line(&ca.authority.id)));
        }
        text
    }
}

fn add_policies(contents: &Contents, cas: &mut [Ca]) -> Result<(), String> {
    let mut given = vec![None; cas.len()];
    for der in contents.blocks(policy::LABEL) {
        let (id, policy) = Policy::parse(der)?;
        let at = (cas.iter().position(|ca| ca.authority.id == id))
            .ok_or_else(|| format!("it has a policy for the CA {id}, but not its certificate"))?;
        if *given[at].get_or_insert(der) != der {
            return Err(format!("the CA {id} has two policies"));
        }
        cas[at].policy = policy;
    }
    Ok(())
}

/// Why a file is of no use, if all its certificates are of an earlier version of the draft.
fn only_earlier_versions(contents: &Contents) -> Option<Invalid> {
    let refusal = |certificate: &Certificate| {
        let parsed = certificate.parse().ok()?;
        parsed.is_earlier_mtc().then(|| parsed.earlier_mtc())
    };
    let all: Option<Vec<_>> = contents.certificates().iter().map(refusal).collect();
    all?.into_iter().next()
}
