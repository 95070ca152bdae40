package network

import (
	"cmp"
	"encoding/gob"
	"slices"
	"sync"
	"time"

	"github.com/df-mc/dragonfly/server/block"
	"github.com/df-mc/dragonfly/server/item"
	"github.com/df-mc/dragonfly/server/item/enchantment"
	"github.com/df-mc/dragonfly/server/world"
)

// Charm is a value of the game's own type, for an item to carry.
type Charm struct{ Power int }

func init() { gob.Register(Charm{}) }

// PageSize is the number of slots in an inventory and an ender chest together.
const PageSize = 36 + 27

// Samples has each registered item, each block that is an item, each enchantment at each level, and items with every
// kind of data. Their order is the same in every process. Blocks are registered only once a server has been made.
var Samples = sync.OnceValue(func() (stacks []item.Stack) {
	kinds := world.Items()
	for _, b := range world.Blocks() {
		if kind, ok := b.(world.Item); ok {
			kinds = append(kinds, kind)
		}
	}
	slices.SortStableFunc(kinds, compareKinds)
	kinds = slices.CompactFunc(kinds, func(a, b world.Item) bool { return compareKinds(a, b) == 0 })
	for _, kind := range kinds {
		stack := item.NewStack(kind, 1)
		if _, _, sendable := world.ItemRuntimeID(kind); sendable && !stack.Empty() {
			stacks = append(stacks, stack.Grow(stack.MaxCount()-1))
		}
	}
	for _, kind := range item.Enchantments() {
		for level := 1; level <= kind.MaxLevel(); level++ {
			book := item.NewStack(item.EnchantedBook{}, 1)
			stacks = append(stacks, book.WithEnchantments(item.NewEnchantment(kind, level)))
		}
	}
	return append(stacks, Elaborate()...)
})

func compareKinds(a, b world.Item) int {
	aName, aMeta := a.EncodeItem()
	bName, bMeta := b.EncodeItem()
	return cmp.Or(cmp.Compare(aName, bName), cmp.Compare(aMeta, bMeta))
}

// Elaborate returns items that have data of their own, or of the game's.
func Elaborate() []item.Stack {
	burst := item.FireworkExplosion{
		Shape: item.FireworkShapeStar(), Colour: item.ColourRed(), Fade: item.ColourBlue(), Fades: true, Trail: true,
	}
	rocket := item.Firework{Duration: 2 * time.Second, Explosions: []item.FireworkExplosion{burst}}
	stripe := block.BannerPatternLayer{Type: block.BorderBannerPattern(), Colour: item.ColourLime()}
	trim := item.ArmourTrim{Template: item.TemplateCoast(), Material: item.GoldIngot{}}
	return []item.Stack{
		item.NewStack(item.Sword{Tier: item.ToolTierNetherite}, 1).Damage(99).AsUnbreakable().WithAnvilCost(3).
			WithCustomName("§cÉpée 🗡").WithLore("one", "", `"three" <b>`).
			WithEnchantments(item.NewEnchantment(enchantment.Sharpness, 300)).
			WithEnchantments(item.NewEnchantment(enchantment.Mending, 1)).
			WithValue("owner", "ana").WithValue("kills", 1<<60+1).WithValue("luck", 0.1).WithValue("cursed", false).
			WithValue("charm", Charm{7}).WithValue("tier", int16(2)),
		item.NewStack(item.WrittenBook{
			Title: "Diary", Author: "ana", Generation: item.CopyGeneration(), Pages: []string{"a\nb", "", "ü"},
		}, 1),
		item.NewStack(item.BookAndQuill{Pages: []string{"draft"}}, 1),
		item.NewStack(rocket, 12),
		item.NewStack(item.FireworkStar{FireworkExplosion: burst}, 2),
		item.NewStack(item.Crossbow{Item: item.NewStack(rocket, 1)}, 1),
		item.NewStack(block.Banner{Colour: item.ColourBlack(), Patterns: []block.BannerPatternLayer{stripe}}, 1),
		item.NewStack(item.Chestplate{Tier: item.ArmourTierLeather{Colour: item.ColourCyan().RGBA()}, Trim: trim}, 1),
	}
}

// SamplePage returns as many samples as a player can carry.
func SamplePage(page int) []item.Stack {
	return slices.Collect(slices.Chunk(Samples(), PageSize))[page]
}

// Same is Dragonfly's own comparison, together with what that leaves out.
func Same(a, b item.Stack) bool {
	return a.Equal(b) && a.Empty() == b.Empty() && a.Unbreakable() == b.Unbreakable()
}
