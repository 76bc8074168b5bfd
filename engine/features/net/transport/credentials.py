"""How a host and a guest know each other.

A guest's first packet has a token, which only a holder of the secret can make and which doesn't reveal it.
The host starts no handshake without one. The guest then checks the host's certificate against the code's
fingerprint, and only after that sends the secret itself, encrypted.
"""

import hmac
import secrets
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from .codes import FINGERPRINT_SIZE

TOKEN_NONCE_SIZE = 12
TOKEN_TAG_SIZE = 16
TOKEN_SIZE = TOKEN_NONCE_SIZE + TOKEN_TAG_SIZE


def make_certificate() -> tuple[x509.Certificate, ec.EllipticCurvePrivateKey]:
    """One that lasts for one game. Only its fingerprint is checked, so its name and dates mean nothing."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "ecliptic")])
    builder = x509.CertificateBuilder(
        issuer_name=name,
        subject_name=name,
        public_key=key.public_key(),
        serial_number=1,
        not_valid_before=datetime(2000, 1, 1, tzinfo=UTC),
        not_valid_after=datetime(2100, 1, 1, tzinfo=UTC),
    )
    return builder.sign(key, hashes.SHA256()), key


def fingerprint_of(certificate: x509.Certificate) -> bytes:
    return certificate.fingerprint(hashes.SHA256())[:FINGERPRINT_SIZE]


def make_token(secret: bytes) -> bytes:
    return _token(secret, secrets.token_bytes(TOKEN_NONCE_SIZE))


def is_valid_token(secret: bytes, token: bytes) -> bool:
    return hmac.compare_digest(token, _token(secret, token[:TOKEN_NONCE_SIZE]))


def refusal_of(token: bytes) -> bytes:
    """The host's short answer to a wrong token. No QUIC packet starts with a zero."""
    return b"\0" + token


def _token(secret: bytes, nonce: bytes) -> bytes:
    return nonce + hmac.digest(secret, b"ecliptic token" + nonce, "sha256")[:TOKEN_TAG_SIZE]
