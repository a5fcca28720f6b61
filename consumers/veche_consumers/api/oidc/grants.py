"""From a token's claims to a tenant, a user and rights. Only the settings grant anything."""

from typing import Any, get_args

from veche_consumers.oidc_settings import EVERYONE, OidcRole, OidcSettings
from veche_pipeline.access.keys import complete_grants
from veche_pipeline.core.callers import Forbidden
from veche_pipeline.core.names import LONGEST_NAME, check_name
from veche_schemas.errors import Invalid
from veche_schemas.json_form import from_dict
from veche_schemas.v1.api_pb2 import ApiKey

Claims = dict[str, Any]

_NAME_CLAIMS = ("preferred_username", "email", "name", "client_id", "azp")
_LAST_SECOND = 253_402_300_799  # Of the year 9999.


def key_for(claims: Claims, settings: OidcSettings) -> ApiKey:
    """Raises Forbidden when the token is good but opens nothing."""
    roles = _roles(claims, settings)
    widest, grants = roles[0], _grants(roles[0], roles)
    key = from_dict(grants, ApiKey)
    if widest.teams:
        key.teams[:] = sorted({team for role in roles if _grants(role, roles) == grants for team in role.teams})
    key.tenant = settings.oidc_tenant or _name_in(claims, settings.oidc_tenant_claim or "")
    key.user = "" if widest.all_users else _user(claims, settings.oidc_user_claim)
    key.subject = _name_in(claims, "sub")
    key.id, key.name = f"oidc:{key.subject}", _shown_name(claims)
    key.expires_at.FromSeconds(int(min(claims["exp"], _LAST_SECOND)))
    complete_grants(key)
    return key


def _roles(claims: Claims, settings: OidcSettings) -> list[OidcRole]:
    """The widest that matches, and then the others that reach the same users."""
    listed = _claim(claims, settings.oidc_roles_claim)
    if isinstance(listed, str):
        listed = listed.split() if settings.oidc_roles_claim in ("scope", "scp") else [listed]
    held = listed if isinstance(listed, list) else []
    roles = [role for name, role in settings.oidc_roles.items() if name != EVERYONE and name in held]
    if everyone := settings.oidc_roles.get(EVERYONE):
        roles.append(everyone)
    if not roles:
        lack = "has none of Veche's roles in" if listed else "lacks"
        raise Forbidden(f"You are signed in, but your token {lack} the claim `{settings.oidc_roles_claim}`.")
    # The order of a JSON object is easily lost, so the widest role leads wherever it stands.
    roles.sort(key=lambda role: (not role.all_users, bool(role.teams)))
    return [role for role in roles if role.all_users == roles[0].all_users]


def _grants(role: OidcRole, held: list[OidcRole]) -> dict[str, Any]:
    """What a person may do within one role's reach.

    Only roles with that reach add up, or the rights to erase in one team and to read in all would erase in all.
    """
    roles = [each for each in held if (each.teams, each.projects) == (role.teams, role.projects)]
    return {
        "rights": sorted({right for each in roles for right in each.rights}),
        "highest_source": _highest(roles, "source"),
        "clearance": _highest(roles, "clearance"),
        "may_assert_facts": any(each.facts for each in roles),
        "projects": sorted(role.projects),
    }


def _highest(roles: list[OidcRole], field: str) -> str:
    ascending = get_args(OidcRole.model_fields[field].annotation)
    return str(max((getattr(role, field) for role in roles), key=ascending.index))


def _user(claims: Claims, claim: str) -> str:
    # Many providers let a person type any address into their profile.
    if claim == "email" and claims.get("email_verified") not in (True, "true"):
        raise Forbidden("Your email address is your user here, and the identity provider has not verified it.")
    return _name_in(claims, claim)


def _name_in(claims: Claims, claim: str) -> str:
    match _claim(claims, claim):
        case str(name) | [str(name)] if _is_name(name):
            return name
        case _:
            raise Forbidden(f"Your token's claim `{claim}` must hold one name, of up to {LONGEST_NAME} characters.")


def _shown_name(claims: Claims) -> str:
    names = (claims.get(claim) for claim in (*_NAME_CLAIMS, "sub"))
    return next(name for name in names if isinstance(name, str) and _is_name(name))


def _is_name(name: str) -> bool:
    try:
        check_name(name, "claim", required=True)
        name.encode()
    except (Invalid, UnicodeEncodeError):
        return False
    return True


def _claim(claims: Claims, path: str) -> object:
    """A name may have dots, as "https://example.com/roles" has. Otherwise they lead inwards: "realm_access.roles"."""
    if path in claims:
        return claims[path]
    found: object = claims
    for name in path.split("."):
        found = found.get(name) if isinstance(found, dict) else None
    return found
