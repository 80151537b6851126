"""Who may enter a study. A personal link is shown once; only its hash is kept."""

from collections.abc import Sequence

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from narrative.runtime.errors import InputError, suggestion
from narrative.web.review.schema import Assignment, Person, now
from narrative.web.review.store import Store
from narrative.web.security import hash_token, new_token

LONGEST_NAME = 100


def link(url: str, token: str) -> str:
    return f"{url}/enter/{token}"


def check_names(names: Sequence[str], taken: Sequence[str] = ()) -> None:
    seen = {name.casefold() for name in taken}
    for name in names:
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable() and name == name.strip()):
            raise InputError(
                f"A name is one line of 1 to {LONGEST_NAME} characters, with no spaces around it."
            )
        # One physician under two names could be both coders of a death.
        if name.casefold() in seen:
            raise InputError(
                f"'{name}' is already in the study. Choose another name, or give them a new link "
                "with `narrative review renew`."
            )
        seen.add(name.casefold())


def add(store: Store, names: Sequence[str]) -> dict[str, str]:
    """Add reviewers, and give each one's token."""
    tokens = {name: new_token() for name in names}
    with store.writing() as session:
        check_names(names, session.scalars(select(Person.name)).all())
        session.add_all(
            Person(name=name, coordinator=False, token_hash=hash_token(token))
            for name, token in tokens.items()
        )
    return tokens


def renew(store: Store, name: str) -> str:
    """Give a new token, which ends the old one."""
    token = new_token()
    with store.writing() as session:
        _named(session, name).token_hash = hash_token(token)
    return token


def revoke(store: Store, name: str) -> None:
    """End a person's access at once. Their decisions stay, and what they held is free."""
    with store.writing() as session:
        person = _named(session, name)
        person.token_hash = None
        held = (Assignment.person_id == person.id) & Assignment.held_until.is_not(None)
        session.execute(update(Assignment).where(held).values(held_until=now()))


def identify(store: Store, token: str) -> Person | None:
    with store.reading() as session:
        return session.scalar(select(Person).where(Person.token_hash == hash_token(token)))


def _named(session: Session, name: str) -> Person:
    everyone = {person.name: person for person in session.scalars(select(Person))}
    if name not in everyone:
        raise InputError(f"'{name}' is not in the study. {suggestion(name, everyone)}")
    return everyone[name]
