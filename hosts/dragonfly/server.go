package dragonfly

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"log/slog"

	"github.com/df-mc/dragonfly/server"
	"github.com/df-mc/dragonfly/server/player"
	"github.com/df-mc/dragonfly/server/session"

	"github.com/keepblox-go/keepblox"
)

// Options configure a server. G is the game's own data for each player, or struct{} if it has none.
type Options[G any] struct {
	// World names this server's world, and is required. A player has a place in each world, and starts at the spawn
	// of one that is new to them. So give two servers the same name only if they have the same map.
	World string
	// Store is the name of the store, which is "Players" by default. Servers with one store share their players.
	Store string
	// Profiles are the options of that store. Its template gets the usual health, food and air if it has none.
	Profiles keepblox.StoreOptions[Data[G]]
	// ImportedWorld is the world in which the places in the config's LevelDB provider lie, if that is not World.
	ImportedWorld string
	// Message returns what a player reads when they are turned away, or their session ends. The default is English.
	Message func(reason error) string
}

// Server is a Dragonfly server whose players are kept in profiles.
type Server[G any] struct {
	*server.Server
	// Store holds the profiles, each under its player's UUID. The server loads and releases them.
	Store *keepblox.Store[Data[G]]

	log     *slog.Logger
	message func(reason error) string
	allower server.Allower
	home    home

	listeners   []server.Listener
	listenErr   error
	connections connections[G]
}

// NewServer takes the place of conf.New. If conf has Dragonfly's LevelDB provider, each player is imported from it
// at their first login, and it is never written again. Closing the server closes the store, but not keep.
func NewServer[G any](keep *keepblox.Server, conf server.Config, o Options[G]) (*Server[G], error) {
	store, err := openStore(keep, conf.PlayerProvider, o)
	if err != nil {
		return nil, fmt.Errorf("dragonfly: %w", err)
	}
	s := &Server[G]{Store: store, log: cmp.Or(conf.Log, slog.Default()), message: o.Message, allower: conf.Allower}
	if s.message == nil {
		s.message = defaultMessage
	}
	listeners := conf.Listeners
	conf.Listeners, conf.Allower, conf.PlayerProvider = nil, nil, provider[G]{s, conf.PlayerProvider}
	for _, listen := range listeners {
		conf.Listeners = append(conf.Listeners, s.wrapListener(listen))
	}
	s.Server = conf.New()
	s.home = homeOf(s.Server, o.World)
	if s.listenErr != nil { // Dragonfly would only log it, and panic in Listen
		return nil, fmt.Errorf("dragonfly: %w", errors.Join(s.listenErr, s.abandon(conf.PlayerProvider)))
	}
	return s, nil
}

func openStore[G any](keep *keepblox.Server, old player.Provider, o Options[G]) (*keepblox.Store[Data[G]], error) {
	if o.World == "" {
		return nil, fmt.Errorf("%w: set Options.World to a name for this server's world", keepblox.ErrInvalid)
	}
	err := errors.Join(checkPrivateFields(), checkEnchantmentNames())
	profiles := o.Profiles
	profiles.Template.Player = profiles.Template.Player.withDefaults()
	if err == nil && profiles.Import == nil {
		profiles.Import, err = importerFor(old, cmp.Or(o.ImportedWorld, o.World), len(profiles.Migrations))
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", keepblox.ErrInvalid, err)
	}
	return keepblox.NewStore(keep, cmp.Or(o.Store, "Players"), profiles)
}

// abandon closes a server that has never listened, on which Close would panic.
func (s *Server[G]) abandon(players player.Provider) error {
	err := errors.Join(players.Close(), s.End().Close(), s.Nether().Close(), s.World().Close())
	for _, l := range s.listeners {
		err = errors.Join(err, l.Close())
	}
	return err
}

// Accept is [server.Server.Accept] for players who have their stored state.
func (s *Server[G]) Accept() iter.Seq[*player.Player] {
	return func(yield func(*player.Player) bool) {
		for p := range s.Server.Accept() {
			if s.connections.get(p.UUID()).spawn(p) && !yield(p) {
				return
			}
		}
	}
}

// Profile returns the profile of a player from Accept, which stays the same until they leave. It returns nil for any
// other, such as a character that the game has made.
//
// Make a call that waits, such as Edit, on another goroutine. Inside a transaction it gets [keepblox.ErrReentrant].
func (s *Server[G]) Profile(p *player.Player) *keepblox.Profile[Data[G]] {
	if c := s.connectionOf(p); c != nil {
		return c.profile
	}
	return nil
}

// Held reports whether a player is in a trade that is undecided. Their inventories then look empty: what is added to
// them is kept, and nothing can be removed.
func (s *Server[G]) Held(p *player.Player) bool {
	c := s.connectionOf(p)
	return c != nil && c.engine.Load().hold.Load() != nil
}

// connectionOf returns nil unless the player has spawned from a connection that is still theirs.
func (s *Server[G]) connectionOf(p *player.Player) *connection[G] {
	c := s.connections.get(p.UUID())
	if c == nil {
		return nil
	}
	if e := c.engine.Load(); e == nil || e.handle != p.H() {
		return nil
	}
	return c
}

func (s *Server[G]) logRefusal(conn session.Conn, err error) {
	who := conn.IdentityData()
	s.log.Warn("A player was turned away.", "player", who.DisplayName, "uuid", who.Identity, "err", err)
}

// defaultMessage never quotes the error, which may name a database.
func defaultMessage(reason error) string {
	is := func(target error) bool { return errors.Is(reason, target) }
	switch {
	case is(keepblox.ErrHandedOver), is(keepblox.ErrReplaced), is(keepblox.ErrOutbid):
		return "You have logged in somewhere else."
	case is(ErrLoggedIn):
		return "You are already logged in."
	case is(keepblox.ErrInUse):
		return "You are still in a game on another server."
	case is(keepblox.ErrShutdown), is(keepblox.ErrClosing):
		return "The server is closing."
	case is(keepblox.ErrNewerSchema):
		return "This server is about to be updated. Please join another one."
	case is(keepblox.ErrEnded):
		return "Your session has ended. Please join again."
	}
	return "Your data could not be loaded, and is unchanged. Please try again soon."
}
