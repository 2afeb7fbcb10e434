"""What the classes of evaldeck's API share."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """A record that a program writes. A misspelt keyword is an error, since a check that is dropped never fails."""

    model_config = ConfigDict(extra="forbid")
