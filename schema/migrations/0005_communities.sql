-- One row for each basis and period whose communities have been detected.
CREATE TABLE graph_partitions (
    partition_id uuid PRIMARY KEY,
    collection text NOT NULL,
    basis text NOT NULL,
    period_end date,
    method text NOT NULL,
    settings jsonb NOT NULL,
    -- A digest of what the partition was made from: while it holds, detecting again is a no-op.
    input_key text NOT NULL,
    -- The collection's version when it was read, so that a detection that finishes late replaces no newer one.
    read_version bigint NOT NULL,
    -- A digest of who is in which community.
    shape_key text NOT NULL,
    communities integer NOT NULL,
    levels integer NOT NULL,
    members integer NOT NULL,
    modularity double precision
);

-- An id is a hash of the partition and the members, so a community that a change leaves alone keeps its row.
CREATE TABLE graph_communities (
    community_id uuid PRIMARY KEY,
    collection text NOT NULL,
    partition_id uuid NOT NULL,
    basis text NOT NULL,
    period_start date,
    period_end date,
    method text NOT NULL,
    level integer NOT NULL,
    -- Counts from 1 within the partition, by level and then by size.
    number integer NOT NULL,
    parent_id uuid,
    lineage_id uuid NOT NULL,
    size integer NOT NULL,
    is_leaf boolean NOT NULL,
    title text NOT NULL,
    summary text,
    -- schema.communities.Profile: top members, characteristic holdings and trades, who joined and left.
    meta jsonb NOT NULL,
    -- schema.communities.Report, and a digest of the evidence that it was written from (null just after an import).
    report jsonb,
    report_key text
);
CREATE INDEX graph_communities_by_partition ON graph_communities (partition_id, level, number);
CREATE INDEX graph_communities_by_parent ON graph_communities (parent_id);
CREATE INDEX graph_communities_by_lineage ON graph_communities (lineage_id);

-- A node has one row for each level that it reaches.
CREATE TABLE graph_community_members (
    collection text NOT NULL,
    partition_id uuid NOT NULL,
    community_id uuid NOT NULL,
    node_id uuid NOT NULL,
    level integer NOT NULL,
    pagerank double precision NOT NULL,
    -- A digest of the node's own edges. While it is unchanged, the node stays where it is.
    signature bigint NOT NULL
);
CREATE INDEX graph_community_members_by_community ON graph_community_members (community_id);
CREATE INDEX graph_community_members_by_node ON graph_community_members (node_id);

-- The similarity graph that holders were grouped on. Entities are grouped on graph_edges itself.
CREATE TABLE graph_similarities (
    collection text NOT NULL,
    partition_id uuid NOT NULL,
    src uuid NOT NULL,
    dst uuid NOT NULL,
    weight double precision NOT NULL
);
CREATE INDEX graph_similarities_by_partition ON graph_similarities (partition_id);
