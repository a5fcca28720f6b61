"""How to reach Kafka, for the client and the workers alike."""

import re
import ssl
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field, FilePath, HttpUrl, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from veche_schemas.errors import CannotStart
from veche_schemas.tls import tls_context
from veche_schemas.topics import Topics

if TYPE_CHECKING:
    from veche_schemas.tokens import Token, Tokens

TOPIC_NAME = r"^[A-Za-z0-9._-]{1,100}$"
_SERVER = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+)(?::(\d{1,5}))?")
_EXTENSIONS = r"^[A-Za-z]+=[!-+\--~]+(, ?[A-Za-z]+=[!-+\--~]+)*$"
_LOOPBACK = "localhost", "127.0.0.1", "[::1]"
_ROOM_FOR_KEY_AND_HEADERS = 4096


class KafkaSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, frozen=True)

    kafka: str | None = Field(default=None, description="Kafka's bootstrap servers: `host:port`, separated by commas.")
    prefix: str = Field(default="veche", pattern=TOPIC_NAME, description="The start of every topic's and group's name.")
    kafka_tls: bool | None = Field(default=None, description="Use TLS. On when a certificate or a login is set.")
    kafka_ca: FilePath | None = Field(
        default=None, description="A PEM file of authorities to trust instead of the system's."
    )
    kafka_cert: FilePath | None = Field(default=None, description="A PEM client certificate, for mutual TLS.")
    kafka_key: FilePath | None = Field(default=None, description="Its private key, if that is in a file of its own.")
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] = Field(
        default="SCRAM-SHA-512", description="The SASL mechanism. A source of tokens makes it OAUTHBEARER."
    )
    kafka_username: str | None = Field(default=None, description="The SASL user. Setting it turns SASL on.")
    kafka_password: SecretStr | None = Field(default=None, description="That user's password.")
    kafka_token_url: HttpUrl | None = Field(
        default=None, description="An OAuth token endpoint. The user and the password are the client's id and secret."
    )
    kafka_token_scope: str | None = Field(default=None, description="The scopes to ask it for, with spaces.")
    kafka_token_audience: str | None = Field(default=None, description="The audience to ask it for.")
    kafka_token_file: FilePath | None = Field(default=None, description="A file that always holds a fresh token.")
    kafka_token_extensions: str | None = Field(
        default=None,
        pattern=_EXTENSIONS,
        description="SASL extensions to send with a token: `name=value`, with commas.",
    )
    kafka_aws_region: str | None = Field(
        default=None, pattern=r"^[a-z0-9-]+$", description="The region of an Amazon MSK cluster, to log in with IAM."
    )
    kafka_message_bytes: int = Field(
        default=1_000_000, ge=10_000, description="The largest message that the broker takes."
    )

    @field_validator("kafka")
    @classmethod
    def _check_servers(cls, value: str | None) -> str | None:
        for server in value.split(",") if value else ():
            if not (found := _SERVER.fullmatch(server.strip())) or int(found[2] or 0) > 65535:
                raise ValueError("expected host:port, with no scheme, and commas between several")
        return value

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if (self.kafka_username is None) != (self.kafka_password is None):
            raise ValueError("set VECHE_KAFKA_USERNAME and VECHE_KAFKA_PASSWORD together")
        if self.kafka_key and not self.kafka_cert:
            raise ValueError("VECHE_KAFKA_KEY needs VECHE_KAFKA_CERT")
        if self.kafka_tls is False and (self.kafka_ca or self.kafka_cert):
            raise ValueError("VECHE_KAFKA_TLS is off, but a certificate is set")
        return self

    @model_validator(mode="after")
    def _check_tokens(self) -> Self:
        names = "VECHE_KAFKA_TOKEN_URL, VECHE_KAFKA_TOKEN_FILE and VECHE_KAFKA_AWS_REGION"
        sources = sum(map(bool, (self.kafka_token_url, self.kafka_token_file, self.kafka_aws_region)))
        if sources > 1 or (not sources and (self.kafka_mechanism == "OAUTHBEARER" or self.kafka_token_extensions)):
            raise ValueError(f"for OAUTHBEARER, set exactly one of {names}")
        if sources and bool(self.kafka_token_url) != bool(self.kafka_username):
            raise ValueError("VECHE_KAFKA_USERNAME and _PASSWORD go with VECHE_KAFKA_TOKEN_URL, and no other token")
        if (self.kafka_token_scope or self.kafka_token_audience) and not self.kafka_token_url:
            raise ValueError("VECHE_KAFKA_TOKEN_SCOPE and _AUDIENCE need VECHE_KAFKA_TOKEN_URL")
        url = self.kafka_token_url
        if url and url.scheme != "https" and url.host not in _LOOPBACK and self.kafka_tls is not False:
            raise ValueError("VECHE_KAFKA_TOKEN_URL would get the secret unencrypted. Use https.")
        return self

    @property
    def uses_tokens(self) -> bool:
        return bool(self.kafka_token_url or self.kafka_token_file or self.kafka_aws_region)

    @property
    def uses_tls(self) -> bool:
        implied = bool(self.kafka_ca or self.kafka_cert or self.kafka_username or self.uses_tokens)
        return implied if self.kafka_tls is None else self.kafka_tls

    @property
    def topics(self) -> Topics:
        return Topics(self.prefix)

    @property
    def largest_value(self) -> int:
        return self.kafka_message_bytes - _ROOM_FOR_KEY_AND_HEADERS

    def connection(self) -> dict[str, Any]:
        """Keyword arguments for any of aiokafka's clients."""
        if not self.kafka:
            raise CannotStart("VECHE_KAFKA is not set. Give Kafka's address, or use `veche run`, which needs none.")
        context = self._tls_context()
        options: dict[str, Any] = {"bootstrap_servers": self.kafka, "client_id": "veche", "ssl_context": context}
        login, protocol = self._login(), "SSL" if context else "PLAINTEXT"
        return options | login | {"security_protocol": f"SASL_{protocol}" if login else protocol}

    def _login(self) -> dict[str, Any]:
        password = self.kafka_password.get_secret_value() if self.kafka_password else ""
        if self.uses_tokens:
            tokens = _shared_tokens(self._token_source(password), self.kafka_token_extensions or "")
            return {"sasl_mechanism": "OAUTHBEARER", "sasl_oauth_token_provider": tokens}
        if not self.kafka_username:
            return {}
        return {
            "sasl_mechanism": self.kafka_mechanism,
            "sasl_plain_username": self.kafka_username,
            "sasl_plain_password": password,
        }

    def _token_source(self, secret: str) -> Callable[[], "Token"]:
        from veche_schemas import tokens  # It loads aiokafka, which most commands have no use for.

        if self.kafka_token_file:
            return tokens.TokenFile(self.kafka_token_file)
        if self.kafka_aws_region:
            return tokens.MskIam(self.kafka_aws_region)
        wanted = self.kafka_token_scope, self.kafka_token_audience
        client = str(self.kafka_token_url), self.kafka_username or "", secret
        return tokens.ClientCredentials(*client, *wanted, authorities=self.kafka_ca)

    def _tls_context(self) -> ssl.SSLContext | None:
        if not self.uses_tls:
            return None
        return tls_context(self.kafka_ca, self.kafka_cert, self.kafka_key, settings="VECHE_KAFKA_CA, _CERT or _KEY")


@cache
def _shared_tokens(source: Callable[[], "Token"], extensions: str) -> "Tokens":
    from veche_schemas.tokens import Tokens

    return Tokens(source, dict(pair.strip().split("=", 1) for pair in extensions.split(",") if pair))
