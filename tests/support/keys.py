"""Real SSH keys, and an ssh agent of the test's own."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path


def ssh_keygen(*args, input=b""):
    done = subprocess.run(["ssh-keygen", *map(str, args)], input=input, capture_output=True)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout.decode()


class Key:
    """A new key pair in `folder`, for `name@example.com`."""

    def __init__(self, folder, name="me", *, passphrase="", kind="ed25519", bits=None):
        self.address = f"{name}@example.com"
        self.path = Path(folder) / f"{name}_{kind}"
        self.public_path = Path(f"{self.path}.pub")
        size = ["-b", bits] if bits else []
        # One round of key derivation keeps a passphrase quick.
        ssh_keygen("-q", "-t", kind, *size, "-a", 1, "-N", passphrase, "-C", name, "-f", self.path)
        self.public = " ".join(self.public_path.read_text().split()[:2])

    @property
    def fingerprint(self):
        return ssh_keygen("-l", "-f", self.public_path).split()[1]

    def line(self, principals=None, options=""):
        """Its line in an allowed signers file."""
        return " ".join(filter(None, (principals or self.address, options, self.public))) + "\n"

    def use_in(self, clone):
        """Make it the key that a clone signs with."""
        clone.git("config", "gpg.format", "ssh")
        clone.git("config", "user.signingkey", self.path)

    def sign(self, payload, namespace="cockpit-review"):
        """A signature on one line, made without cockpit."""
        armoured = ssh_keygen("-Y", "sign", "-n", namespace, "-f", self.path, input=payload)
        return "".join(armoured.splitlines()[1:-1])


@contextmanager
def running_agent(monkeypatch, *keys):
    """An agent that holds these keys, which have no passphrase."""
    # The path of a socket must be short, which a test's own folder may not be.
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/agent"
        with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as agent:
            try:
                agent.stdout.readline()  # it speaks once it listens
                monkeypatch.setenv("SSH_AUTH_SOCK", socket)
                for key in keys:
                    subprocess.run(["ssh-add", "-q", key.path], check=True)
                yield
            finally:
                agent.terminate()
