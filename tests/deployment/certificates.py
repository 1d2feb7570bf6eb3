"""A certificate authority for tests, and a certificate for 127.0.0.1 that it has signed."""

import subprocess

_NEW = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"


class Authority:
    def __init__(self, folder):
        folder.mkdir()
        self._folder = folder
        self.certificate = folder / "authority.pem"
        # The arguments of a `LocalHub` that speaks TLS.
        self.server = {"certificate": folder / "server.pem", "key": folder / "server.key"}
        self._run(
            f"{_NEW} -subj /CN={folder.name} -addext keyUsage=keyCertSign -out authority.pem -keyout authority.key"
        )
        self._run(
            f"{_NEW} -subj /CN=hub -CA authority.pem -CAkey authority.key -out server.pem -keyout server.key "
            "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        )

    def java_option(self):
        """Makes a JVM trust this authority and no other."""
        self._run("keytool -importcert -noprompt -storetype JKS -storepass changeit -file authority.pem -keystore jks")
        return f"-Djavax.net.ssl.trustStore={self._folder / 'jks'}"

    def _run(self, command):
        subprocess.run(command.split(), cwd=self._folder, check=True, capture_output=True)
