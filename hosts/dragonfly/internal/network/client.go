package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/world"
	"github.com/google/uuid"
	"github.com/sandertv/gophertunnel/minecraft"
	"github.com/sandertv/gophertunnel/minecraft/protocol"
	"github.com/sandertv/gophertunnel/minecraft/protocol/login"
	"github.com/sandertv/gophertunnel/minecraft/protocol/packet"
)

// patience is how long a client waits for anything.
const patience = time.Minute

// ID is the UUID of the player with a name.
func ID(name string) uuid.UUID { return uuid.NewSHA1(uuid.NameSpaceOID, []byte(name)) }

// Key is that of a player's profile.
func Key(name string) string { return ID(name).String() }

// Client is a headless Minecraft client.
type Client struct {
	conn  *minecraft.Conn
	name  string
	heard chan string
	ended chan struct{}
	why   error

	slots    [36]atomic.Pointer[protocol.ItemInstance] // the inventory, as the server has shown it
	requests int32
}

func dialerFor(name string) minecraft.Dialer {
	return minecraft.Dialer{IdentityData: login.IdentityData{DisplayName: name, Identity: Key(name)}}
}

// StayLoading logs in, and returns while the client hangs on its loading screen. cancel closes its connection.
func StayLoading(address, name string) (cancel func(), err error) {
	loading, cancelled, failed := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	dialer := dialerFor(name)
	dialer.DisconnectOnInvalidPackets = true
	dialer.PacketFunc = func(header packet.Header, payload []byte, _, _ net.Addr) {
		if header.PacketID != packet.IDStartGame {
			return
		}
		close(loading)
		<-cancelled
		// A dialer gives no access to its connection, but closes it on a packet that it cannot read.
		for i := range payload {
			payload[i] = 0xff
		}
	}
	go func() {
		_, err := dialer.DialTimeout("raknet", address, patience)
		failed <- err
	}()
	select {
	case <-loading:
		return sync.OnceFunc(func() { close(cancelled) }), nil
	case err := <-failed:
		return nil, err
	}
}

// Join logs in, and returns once the player is in the world.
func Join(address, name string) (*Client, error) {
	conn, err := dialerFor(name).DialTimeout("raknet", address, patience)
	if err != nil {
		return nil, err
	}
	c := &Client{conn: conn, name: name, heard: make(chan string, 256), ended: make(chan struct{})}
	go c.read()
	err = c.conn.DoSpawnTimeout(patience)
	if err == nil {
		_, err = c.Hear(welcome)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) read() {
	defer close(c.ended)
	for {
		pk, err := c.conn.ReadPacket()
		switch pk := pk.(type) {
		case nil:
			c.why = err
			return
		case *packet.Text:
			if len(c.heard) < cap(c.heard) {
				c.heard <- pk.Message
			}
		case *packet.InventorySlot:
			if pk.WindowID == protocol.WindowIDInventory {
				c.slots[pk.Slot].Store(&pk.NewItem)
			}
		case *packet.InventoryContent:
			for i := 0; pk.WindowID == protocol.WindowIDInventory && i < len(pk.Content); i++ {
				c.slots[i].Store(&pk.Content[i])
			}
		}
	}
}

// Hear waits for a message that begins with prefix, and returns the rest of it.
func (c *Client) Hear(prefix string) (string, error) {
	for tooLate := time.After(patience); ; {
		select {
		case text := <-c.heard:
			if rest, found := strings.CutPrefix(text, prefix); found {
				return rest, nil
			}
		case <-c.ended:
			return "", c.why
		case <-tooLate:
			return "", fmt.Errorf("%s has not heard %q: %w", c.name, prefix, context.DeadlineExceeded)
		}
	}
}

func (c *Client) send(pk packet.Packet) error {
	return errors.Join(c.conn.WritePacket(pk), c.conn.Flush())
}

// Say sends a line of chat.
func (c *Client) Say(text string) error {
	return c.send(&packet.Text{TextType: packet.TextTypeChat, SourceName: c.name, Message: text})
}

// Do says a command, and waits for its result.
func (c *Client) Do(command string) error {
	if err := c.Say(command); err != nil {
		return err
	}
	failure, err := c.Hear(answerPrefix)
	if failure != "" {
		return errors.New(failure)
	}
	return err
}

// DropEverything drops the inventory one item at a time, as the drop key does. It does not wait for the server, and
// stops early if the connection ends.
func (c *Client) DropEverything() {
	const burst = 8
	if c.Do("wait") != nil { // for the server to show the inventory
		return
	}
	for slot := range c.slots {
		for held := *c.slots[slot].Load(); held.Stack.Count > 0; held.Stack.Count-- {
			if c.send(dropOne(slot, held)) != nil {
				return
			}
			if held.Stack.Count%burst == 0 {
				// Without the pause, the client would only fill its own queue.
				time.Sleep(time.Millisecond)
			}
		}
	}
}

func dropOne(slot int, held protocol.ItemInstance) *packet.InventoryTransaction {
	one := held
	one.Stack.Count = 1
	return &packet.InventoryTransaction{
		TransactionData: &protocol.NormalTransactionData{},
		Actions: []protocol.InventoryAction{
			{SourceType: protocol.InventoryActionSourceWorld, NewItem: one},
			{SourceType: protocol.InventoryActionSourceContainer, InventorySlot: uint32(slot), OldItem: held},
		},
	}
}

// PickUpFirstSlot moves the stack in the first slot onto the cursor.
func (c *Client) PickUpFirstSlot() error {
	held := c.slots[0].Load()
	take := &protocol.TakeStackRequestAction{}
	take.Count = byte(held.Stack.Count)
	take.Source = protocol.StackRequestSlotInfo{
		Container:      protocol.FullContainerName{ContainerID: protocol.ContainerCombinedHotBarAndInventory},
		StackNetworkID: held.StackNetworkID,
	}
	take.Destination.Container.ContainerID = protocol.ContainerCursor
	c.requests--
	request := protocol.ItemStackRequest{RequestID: c.requests, Actions: []protocol.StackRequestAction{take}}
	return errors.Join(c.send(&packet.ItemStackRequest{Requests: []protocol.ItemStackRequest{request}}), c.Do("wait"))
}

// Diamonds is how many the player sees in their inventory.
func (c *Client) Diamonds() (count int) {
	diamond, _, _ := world.ItemRuntimeID(item.Diamond{})
	for i := range c.slots {
		if held := c.slots[i].Load(); held != nil && held.Stack.NetworkID == diamond {
			count += int(held.Stack.Count)
		}
	}
	return count
}

// AwaitEnd waits for the server to end the connection, and returns the reason that it gave.
func (c *Client) AwaitEnd() string {
	select {
	case <-c.ended:
		// gophertunnel puts the connection's addresses before the reason and after it.
		_, reason, _ := strings.Cut(c.why.Error(), ": ")
		reason, _, _ = strings.Cut(reason, " minecraft 127.0.0.1")
		return reason
	case <-time.After(patience):
		return "the connection has not ended"
	}
}

// Close leaves the server.
func (c *Client) Close() { _ = c.conn.Close() } // it may have been closed
