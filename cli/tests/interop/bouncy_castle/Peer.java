import java.io.InputStream;
import java.io.Reader;
import java.io.Writer;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Security;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.AlgorithmParameterSpec;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import javax.crypto.KeyGenerator;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.jcajce.SecretKeyWithEncapsulation;
import org.bouncycastle.jcajce.spec.KEMExtractSpec;
import org.bouncycastle.jcajce.spec.KEMGenerateSpec;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemReader;
import org.bouncycastle.util.io.pem.PemWriter;

/**
 * For each composite that is named, checks kemlab's files in ours/NAME and writes files of the same
 * kind to theirs/NAME. A failed check ends the program with an exception.
 */
final class Peer {
    private static final X500Name ROOT = new X500Name("CN=Bouncy Castle root");
    private static final String ISSUER_OF_KEMS = "MLDSA44-ECDSA-P256-SHA256";

    private final String name;
    private final boolean isKem;
    private final byte[] message;

    private Peer(String name) throws Exception {
        this.name = name;
        isKem = name.startsWith("MLKEM");
        message = Files.readAllBytes(Path.of("message"));
    }

    public static void main(String[] names) throws Exception {
        Security.addProvider(new BouncyCastleProvider());
        for (String name : names) {
            Peer peer = new Peer(name);
            peer.check(Path.of("ours", name));
            peer.make(Files.createDirectories(Path.of("theirs", name)));
            System.out.println("done with " + name);
        }
    }

    private void require(boolean holds, String what) {
        if (!holds) {
            throw new IllegalStateException(name + ": " + what);
        }
    }

    private void check(Path folder) throws Exception {
        List<Certificate> path = certificates(folder.resolve("chain.pem"));
        path.addAll(certificates(folder.resolve("root.pem")));
        for (int at = 0; at < path.size(); at++) {
            path.get(at).verify(path.get(Math.min(at + 1, path.size() - 1)).getPublicKey(), "BC");
        }
        PublicKey leaf = path.get(0).getPublicKey();
        require(leaf.getAlgorithm().equals(name), "the OID is that of " + leaf.getAlgorithm());

        byte[] pkcs8;
        try (Reader text = Files.newBufferedReader(folder.resolve("key.pem"));
                PemReader pem = new PemReader(text)) {
            pkcs8 = pem.readPemObject().getContent();
        }
        String oid = PrivateKeyInfo.getInstance(pkcs8).getPrivateKeyAlgorithm().getAlgorithm().getId();
        PrivateKey key = KeyFactory.getInstance(oid, "BC").generatePrivate(new PKCS8EncodedKeySpec(pkcs8));

        if (isKem) {
            byte[] ciphertext = Files.readAllBytes(folder.resolve("ciphertext"));
            byte[] secret = kem(new KEMExtractSpec.Builder(key, ciphertext, "AES", 256).withNoKdf().build())
                    .getEncoded();
            require(Arrays.equals(secret, Files.readAllBytes(folder.resolve("secret"))), "the secrets differ");
        } else {
            require(verifies(leaf, Files.readAllBytes(folder.resolve("signature"))), "the signature is wrong");
            require(verifies(leaf, sign(key)), "the private key is not the leaf's");
        }
    }

    private void make(Path folder) throws Exception {
        String issuerName = isKem ? ISSUER_OF_KEMS : name;
        KeyPair root = KeyPairGenerator.getInstance(issuerName, "BC").generateKeyPair();
        KeyPair leaf = KeyPairGenerator.getInstance(name, "BC").generateKeyPair();
        JcaContentSignerBuilder signers = new JcaContentSignerBuilder(issuerName).setProvider("BC");

        X509v3CertificateBuilder ofRoot = certificate(1, ROOT, root.getPublic(), KeyUsage.keyCertSign)
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(true));
        int usage = isKem ? KeyUsage.keyEncipherment : KeyUsage.digitalSignature;
        GeneralNames loopback = new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1"));
        X509v3CertificateBuilder ofLeaf = certificate(2, new X500Name("CN=leaf"), leaf.getPublic(), usage)
                .addExtension(Extension.subjectAlternativeName, false, loopback);
        issue(folder.resolve("root.pem"), ofRoot, signers.build(root.getPrivate()));
        issue(folder.resolve("chain.pem"), ofLeaf, signers.build(root.getPrivate()));
        writePem(folder.resolve("key.pem"), "PRIVATE KEY", leaf.getPrivate().getEncoded());

        if (isKem) {
            SecretKeyWithEncapsulation sent =
                    kem(new KEMGenerateSpec.Builder(leaf.getPublic(), "AES", 256).withNoKdf().build());
            Files.write(folder.resolve("ciphertext"), sent.getEncapsulation());
            Files.write(folder.resolve("secret"), sent.getEncoded());
        } else {
            Files.write(folder.resolve("signature"), sign(leaf.getPrivate()));
        }
    }

    private SecretKeyWithEncapsulation kem(AlgorithmParameterSpec operation) throws Exception {
        KeyGenerator generator = KeyGenerator.getInstance(name, "BC");
        generator.init(operation);
        return (SecretKeyWithEncapsulation) generator.generateKey();
    }

    private byte[] sign(PrivateKey key) throws Exception {
        Signature signer = Signature.getInstance(name, "BC");
        signer.initSign(key);
        signer.update(message);
        return signer.sign();
    }

    private boolean verifies(PublicKey key, byte[] signature) throws Exception {
        Signature verifier = Signature.getInstance(name, "BC");
        verifier.initVerify(key);
        verifier.update(message);
        return verifier.verify(signature);
    }

    private static List<Certificate> certificates(Path file) throws Exception {
        try (InputStream in = Files.newInputStream(file)) {
            return new ArrayList<>(CertificateFactory.getInstance("X.509", "BC").generateCertificates(in));
        }
    }

    private static X509v3CertificateBuilder certificate(int serial, X500Name subject, PublicKey key, int usage)
            throws Exception {
        Date start = Date.from(Instant.now().minus(Duration.ofHours(1)));
        Date end = Date.from(Instant.now().plus(Duration.ofDays(1)));
        return new JcaX509v3CertificateBuilder(ROOT, BigInteger.valueOf(serial), start, end, subject, key)
                .addExtension(Extension.keyUsage, true, new KeyUsage(usage));
    }

    private static void issue(Path file, X509v3CertificateBuilder certificate, ContentSigner signer)
            throws Exception {
        writePem(file, "CERTIFICATE", certificate.build(signer).getEncoded());
    }

    private static void writePem(Path file, String label, byte[] der) throws Exception {
        try (Writer text = Files.newBufferedWriter(file); PemWriter pem = new PemWriter(text)) {
            pem.writeObject(new PemObject(label, der));
        }
    }
}
