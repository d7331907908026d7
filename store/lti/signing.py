"""linsep's own signing key. It is kept in SQL, so every process and every backup has it."""

import functools
import secrets
import time
from typing import Any

from sqlalchemy import select, update

from linsep.codec import Json
from store.database import Database, Now, insert_if_new, new_id
from store.lti.tables import SigningKey

ALGORITHM = "RS256"
VALID_SECONDS = 300


def current(database: Database) -> Any:
    """It is made if there is none."""
    with database.read() as connection:
        if key := connection.execute(select(SigningKey)).first():
            return key
    made = _new()
    with database.write() as connection:
        connection.execute(insert_if_new(connection, SigningKey), {"seq": 1, **made})
        return connection.execute(select(SigningKey)).one()


def replace(database: Database) -> None:
    """The old key is withdrawn at once, since it may have leaked."""
    made = _new()
    with database.write() as connection:
        connection.execute(update(SigningKey).values(**made, created_at=Now()))


# The libraries are loaded on first use, since most services never meet a platform.
def _new() -> dict[str, str]:
    from cryptography.hazmat.primitives import serialization as formats
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(
        formats.Encoding.PEM, formats.PrivateFormat.PKCS8, formats.NoEncryption()
    )
    return {"id": new_id(), "pem": pem.decode()}


@functools.lru_cache(1)
def _loaded(pem: str) -> Any:
    import jwt

    return jwt.Key.load(pem, ALGORITHM)


def public_key(database: Database) -> Json:
    """As a JSON Web Key. Canvas requires `alg` and `use`."""
    import jwt

    key = current(database)
    public = _loaded(key.pem).prepared.public_key()
    numbers = jwt.get_algorithm_by_name(ALGORITHM).to_jwk(public, as_dict=True)
    about = {"kid": key.id, "alg": ALGORITHM, "use": "sig"}
    return {name: numbers[name] for name in ("kty", "n", "e")} | about


def sign(database: Database, claims: Json) -> str:
    import jwt

    key, now = current(database), int(time.time())
    # Platforms refuse a token from the future, and their clocks may be a little behind.
    fresh = {"iat": now - 5, "exp": now + VALID_SECONDS, "jti": secrets.token_hex(16)}
    return jwt.encode(claims | fresh, _loaded(key.pem), ALGORITHM, {"kid": key.id})
