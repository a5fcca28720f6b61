"""How to reach Kafka, for the client and the workers alike."""

import re
import ssl
from typing import Any, Literal, Self

from pydantic import Field, FilePath, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from veche_schemas.errors import CannotStart
from veche_schemas.topics import Topics

TOPIC_NAME = r"^[A-Za-z0-9._-]{1,100}$"
_SERVER = re.compile(r"(\[[0-9a-fA-F:]+\]|[\w.-]+)(?::(\d{1,5}))?")
_ROOM_FOR_KEY_AND_HEADERS = 4096


class KafkaSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="VECHE_", env_ignore_empty=True, frozen=True)

    kafka: str | None = Field(default=None, description="Kafka's bootstrap servers: `host:port`, separated by commas.")
    prefix: str = Field(default="veche", pattern=TOPIC_NAME, description="The start of every topic's and group's name.")
    kafka_tls: bool | None = Field(default=None, description="Use TLS. On when a certificate or a SASL user is set.")
    kafka_ca: FilePath | None = Field(
        default=None, description="A PEM file of authorities to trust instead of the system's."
    )
    kafka_cert: FilePath | None = Field(default=None, description="A PEM client certificate, for mutual TLS.")
    kafka_key: FilePath | None = Field(default=None, description="Its private key, if that is in a file of its own.")
    kafka_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = Field(
        default="SCRAM-SHA-512", description="The SASL mechanism: PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512."
    )
    kafka_username: str | None = Field(default=None, description="The SASL user. Setting it turns SASL on.")
    kafka_password: SecretStr | None = Field(default=None, description="That user's password.")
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
        if not (self.kafka_username and self.kafka_password):
            return options | {"security_protocol": "SSL" if context else "PLAINTEXT"}
        return options | {
            "security_protocol": "SASL_SSL" if context else "SASL_PLAINTEXT",
            "sasl_mechanism": self.kafka_mechanism,
            "sasl_plain_username": self.kafka_username,
            "sasl_plain_password": self.kafka_password.get_secret_value(),
        }

    def _tls_context(self) -> ssl.SSLContext | None:
        implied = bool(self.kafka_ca or self.kafka_cert or self.kafka_username)
        if not (implied if self.kafka_tls is None else self.kafka_tls):
            return None
        try:
            context = ssl.create_default_context(cafile=self.kafka_ca)
            if self.kafka_cert:
                context.load_cert_chain(self.kafka_cert, self.kafka_key)
        except OSError as error:
            raise CannotStart(f"VECHE_KAFKA_CA, _CERT or _KEY is not a usable PEM file: {error}") from error
        return context
