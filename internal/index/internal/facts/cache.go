package facts

// Cache keeps what was used lately, in two generations. It is bounded by bytes, since one value
// can have megabytes. The zero value is ready to use.
type Cache[T any] struct {
	recent, older map[uint64]cached[T]
	bytes, room   int
}

type cached[T any] struct {
	value *T
	bytes int
}

const (
	minCacheRoom = 4 << 20
	// cachedOverhead is about what a value takes beyond its text.
	cachedOverhead = 512
)

// reserve makes room for a whole snapshot, so that its neighbour can share its resources.
func (c *Cache[T]) reserve(values, bytes int) {
	bytes += values * cachedOverhead
	c.room = max(c.room, bytes+bytes/4)
}

func (c *Cache[T]) Find(number uint64) *T {
	found, ok := c.recent[number]
	if !ok {
		if found, ok = c.older[number]; ok {
			c.Add(number, found.value, found.bytes)
		}
	}
	return found.value
}

func (c *Cache[T]) Add(number uint64, value *T, bytes int) {
	if c.recent == nil || c.bytes >= max(c.room, minCacheRoom) {
		c.recent, c.older, c.bytes = map[uint64]cached[T]{}, c.recent, 0
	}
	c.recent[number] = cached[T]{value, bytes}
	c.bytes += bytes + cachedOverhead
}

func (c *Cache[T]) get(number uint64, load func() (value *T, bytes int)) *T {
	value := c.Find(number)
	if value == nil {
		var bytes int
		value, bytes = load()
		c.Add(number, value, bytes)
	}
	return value
}
