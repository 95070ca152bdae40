package shape

// visitSet is a hash set that is emptied in constant time.
type visitSet struct {
	slots []visitSlot
	count int
	era   uint32
}

// visitSlot holds a visit without its pointer, so that the collector need not scan the set.
type visitSlot struct {
	at     uintptr
	length int
	elem   int32
	era    uint32
}

// clear must be called before the first use.
func (s *visitSet) clear() {
	s.count = 0
	s.era++
	if s.era == 0 {
		s.slots, s.era = nil, 1
	}
}

// add reports whether v is new.
func (s *visitSet) add(v visit) bool {
	if 2*s.count >= len(s.slots) {
		old := s.slots
		s.slots, s.count = make([]visitSlot, max(256, 2*len(old))), 0
		for _, slot := range old {
			if slot.era == s.era {
				s.insert(slot)
			}
		}
	}
	return s.insert(visitSlot{v.at, v.length, int32(v.elem.id), s.era})
}

func (s *visitSet) insert(v visitSlot) bool {
	// Neighbours in memory are visited together, so they get neighbouring slots,
	// and move together after a collision. An odd stride reaches every slot.
	const page = 4096
	hash := uint64(v.at/page) * 0x9E3779B97F4A7C15
	for i, stride := hash>>32+uint64(v.at%page/16), hash>>16|1; ; i += stride {
		slot := &s.slots[i&uint64(len(s.slots)-1)]
		if slot.era != s.era {
			*slot = v
			s.count++
			return true
		}
		if *slot == v {
			return false
		}
	}
}
