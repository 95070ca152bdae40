package codec

// Schema returns a JSON Schema of the data as it is stored at the newest schema version.
func (c *Codec[T]) Schema() []byte { return c.plan.Schema() }
