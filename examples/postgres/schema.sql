CREATE TABLE readings (
  -- Ids are unsigned, so half of them would not fit a bigint.
  device_id   text COLLATE "C" CHECK (device_id ~ '^[0-9a-f]{16}$'),
  key_version smallint,
  counter     bigint,
  received_at timestamptz NOT NULL,
  group_name  text NOT NULL,
  payload     bytea NOT NULL,
  -- These identify a message, so a repeated delivery adds no row.
  PRIMARY KEY (device_id, key_version, counter)
);
