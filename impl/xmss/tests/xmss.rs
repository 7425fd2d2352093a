//! Standard sets against RustCrypto's `xmss`, and the index with a small tree.

use std::{
    collections::HashSet,
    env, fs,
    io::{BufRead, BufReader},
    path::Path,
    process::{Command, Stdio},
};

use kemlab_xmss::{Error, Params, Shake, SigningKey};

const SMALL: Params = Params::new(Shake::Shake128, 16, 256, 4, 2);
/// Enough indices for many signers, in trees that are quick to make.
const MANY: Params = Params::new(Shake::Shake128, 16, 16, 20, 10);

fn generate(params: Params, seed: u8) -> SigningKey {
    SigningKey::generate(params, &seed_of(params, seed), |_, _| ()).unwrap()
}

fn seed_of(params: Params, seed: u8) -> Vec<u8> {
    (seed..).take(params.seed_len()).collect()
}

fn reload(key: &SigningKey, params: Params, index: &Path) -> SigningKey {
    let key = SigningKey::from_bytes(params, &key.to_bytes(), |_, _| ()).unwrap();
    key.use_index_file(index);
    key
}

#[test]
fn standard_sets_give_the_same_keys_and_signatures_as_a_second_implementation() {
    fn compare<P: xmss::XmssParameter>(shake: Shake) {
        let params = Params::new(shake, 32, 16, 20, 4);
        let (ours, mut theirs) = (
            generate(params, 1),
            xmss::KeyPair::<P>::from_seed(&seed_of(params, 1)).unwrap(),
        );
        assert_eq!(
            ours.verifying_key().as_bytes(),
            &theirs.verifying_key().as_ref()[4..]
        );
        for message in [&b""[..], &[7; 300]] {
            assert_eq!(
                ours.sign(message).unwrap(),
                theirs
                    .signing_key()
                    .sign_detached(message)
                    .unwrap()
                    .as_ref()
            );
        }
        // Into the second tree of the bottom layer.
        let later = (0..40)
            .map(|_| ours.sign(b"later").unwrap())
            .last()
            .unwrap();
        theirs
            .verifying_key()
            .verify_detached(&later.try_into().unwrap(), b"later")
            .unwrap();
    }
    compare::<xmss::XmssMtShake_20_4_256>(Shake::Shake128);
    compare::<xmss::XmssMtShake256_20_4_256>(Shake::Shake256);
}

#[test]
fn every_index_signs_once_and_then_the_key_refuses() {
    for params in [
        SMALL,
        Params::new(Shake::Shake256, 24, 256, 4, 2),
        Params::new(Shake::Shake256, 32, 4, 4, 1),
    ] {
        let key = generate(params, 1);
        for index in 0..16 {
            let signature = key.sign(&[index]).unwrap();
            assert_eq!(
                (signature[0], signature.len()),
                (index, params.signature_len())
            );
            assert!(
                key.verifying_key().verify(&[index], &signature)
                    && !key.verifying_key().verify(b"other", &signature)
            );
        }
        assert_eq!(key.sign(b"more"), Err(Error::Exhausted));
    }
}

#[test]
fn no_byte_of_a_signature_can_change() {
    let key = generate(SMALL, 1);
    let signature = key.sign(b"message").unwrap();
    for at in 0..signature.len() {
        let mut changed = signature.clone();
        changed[at] ^= 0x10;
        assert!(!key.verifying_key().verify(b"message", &changed), "{at}");
    }
    assert!(!key.verifying_key().verify(b"message", &signature[1..]));
}

#[test]
fn a_saved_key_goes_on_from_its_index_file_and_from_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (path, key) = (folder.path().join("index"), generate(SMALL, 1));
    key.sign(b"before").unwrap();
    assert_eq!(
        SigningKey::from_bytes(SMALL, &key.to_bytes(), |_, _| ())
            .unwrap()
            .sign(b""),
        Err(Error::NoIndex)
    );
    assert!(matches!(
        reload(&key, SMALL, &path).sign(b""),
        Err(Error::IndexFile(_))
    ));

    key.create_index_file(&path).unwrap();
    assert!(
        key.create_index_file(&folder.path().join("second"))
            .is_err()
    );
    assert!(matches!(
        reload(&generate(SMALL, 2), SMALL, &path).sign(b""),
        Err(Error::IndexFile(_))
    ));
    let saved = fs::read_to_string(&path).unwrap();
    fs::write(&path, saved.replacen("00001 ", "00002 ", 1)).unwrap();
    assert!(matches!(key.sign(b"torn"), Err(Error::IndexFile(_))));

    fs::write(&path, saved).unwrap();
    let copy = reload(&key, SMALL, &path);
    (1..16)
        .for_each(|index| assert_eq!([&key, &copy][index % 2].sign(b"").unwrap()[0], index as u8));
    assert_eq!(reload(&key, SMALL, &path).sign(b""), Err(Error::Exhausted));
}

#[test]
fn a_damaged_seed_releases_no_signature() {
    let folder = tempfile::tempdir().unwrap();
    let (path, key) = (folder.path().join("index"), generate(SMALL, 1));
    key.create_index_file(&path).unwrap();
    let mut bytes = key.to_bytes();
    bytes[0] ^= 1;
    let damaged = SigningKey::from_bytes(SMALL, &bytes, |_, _| ()).unwrap();
    damaged.use_index_file(&path);
    assert_eq!(damaged.sign(b""), Err(Error::Damaged));
}

/// The test runs itself as the signers, which print each index that they release.
#[test]
fn two_processes_at_once_that_are_killed_at_any_moment_never_share_an_index() {
    const NAME: &str = "two_processes_at_once_that_are_killed_at_any_moment_never_share_an_index";
    let key = generate(MANY, 1);
    if let Some(path) = env::var_os("KEMLAB_XMSS_SIGNER") {
        let key = reload(&key, MANY, path.as_ref());
        return (0..10_000).for_each(|_| println!("\nindex {:?}.", &key.sign(b"").unwrap()[..3]));
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, mut released) = (folder.path().join("index"), HashSet::new());
    key.create_index_file(&path).unwrap();
    for round in 0..20 {
        let mut command = Command::new(env::current_exe().unwrap());
        command
            .args([NAME, "--exact", "--nocapture"])
            .env("KEMLAB_XMSS_SIGNER", &path)
            .stdout(Stdio::piped());
        for mut signer in [command.spawn().unwrap(), command.spawn().unwrap()] {
            let lines = BufReader::new(signer.stdout.take().unwrap())
                .lines()
                .map(Result::unwrap);
            for (count, line) in lines
                .filter(|line| line.starts_with("index ") && line.ends_with('.'))
                .enumerate()
            {
                assert!(released.insert(line), "an index was used twice");
                if count == 3 {
                    std::thread::sleep(std::time::Duration::from_micros(97 * round));
                    signer.kill().unwrap();
                }
            }
            signer.wait().unwrap();
        }
    }
    assert!(released.len() >= 160);
}
