"""What the page reads beside the queries: suggested names, and a company's classes."""

from pydantic import Field

from tidegraph.schema.common import Frozen
from tidegraph.schema.query_data import Node, Security, Split


class Suggestion(Node):
    """A company that no reference table names is an `issuer` whose key is the CUSIP of one of its classes."""

    all_classes: bool = Field(False, description="It stands for several securities, and `ticker` is that of just one.")


class ShareClasses(Frozen):
    """Which of a company's securities a name covers."""

    node: str = Field(description="A name that gives these securities in a query of any kind.")
    name: str = Field(description="The one security's, or for several the company's.")
    covered: list[Security]
    company: Node = Field(description="Its `kind:key` stands for all the `classes`.")
    classes: list[Security] = Field(description="Those held most lately first, then the largest.")
    former: list[str] = Field(description="The CUSIPs among them that a new one has replaced.")
    splits: list[Split] = Field(description="Of those covered, oldest first.")
