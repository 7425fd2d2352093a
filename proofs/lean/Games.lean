/-!
Probability, adversaries, and the games that define a secure KEM, PRF and hash.

A game is a function of its coins. The theorems hold for every finite distribution of the coins.
Where these are uniform and independent, each advantage is the usual one.
-/

/-- The probability of an event, when each entry of `D` is equally likely. Entries may repeat. -/
def Pr {Ω : Type} (D : List Ω) (event : Ω → Bool) : Rat := D.countP event / D.length

def distance (a b : Rat) : Rat := if a ≤ b then b - a else a - b

/-- How well a game's adversary tells real from random. -/
def advantage {Ω : Type} (D : List Ω) (game : Ω → Bool → Bool) : Rat :=
  distance (Pr D (game · true)) (Pr D (game · false))

private theorem triangle (a b c : Rat) : distance a c ≤ distance a b + distance b c := by
  unfold distance; grind

private theorem distance_comm (a b : Rat) : distance a b = distance b a := by
  unfold distance; grind

private theorem union_bound {Ω : Type} (D : List Ω) {a b c : Ω → Bool} (h : ∀ ω, a ω → b ω ∨ c ω) :
    Pr D a ≤ Pr D b + Pr D c := by
  have counts : D.countP a ≤ D.countP b + D.countP c := by induction D <;> grind
  have weight : 0 ≤ (D.length : Rat)⁻¹ := by
    cases D with
    | nil => simp
    | cons => exact Rat.le_of_lt (Rat.inv_pos.2 (Rat.natCast_pos.2 (Nat.succ_pos _)))
  simp only [Pr, Rat.div_def, ← Rat.add_mul, ← Rat.natCast_add]
  exact Rat.mul_le_mul_of_nonneg_right (Rat.natCast_le_natCast.2 counts) weight

/-- The difference lemma: two games that agree unless `bad` happens are as close as `bad` is rare. -/
private theorem difference {Ω : Type} (D : List Ω) {a b bad : Ω → Bool} (h : ∀ ω, bad ω = false → a ω = b ω) :
    distance (Pr D a) (Pr D b) ≤ Pr D bad := by
  have : Pr D a ≤ Pr D b + Pr D bad := union_bound D (by grind)
  have : Pr D b ≤ Pr D a + Pr D bad := union_bound D (by grind)
  unfold distance; grind

/-- An adversary as a tree of queries, so that a reduction can see which ones it makes. -/
inductive Program (X Y : Type) where
  | guess (real : Bool)
  | ask (query : X) (next : Y → Program X Y)

def Program.run {X Y : Type} (oracle : X → Y) : Program X Y → Bool
  | guess real => real
  | ask query next => (next (oracle query)).run oracle

def Program.queries {X Y : Type} (oracle : X → Y) : Program X Y → List X
  | guess _ => []
  | ask query next => query :: (next (oracle query)).queries oracle

private theorem run_congr {X Y : Type} {f g : X → Y} (p : Program X Y) (h : ∀ x ∈ p.queries f, f x = g x) :
    p.run f = p.run g := by
  induction p <;> grind [Program.run, Program.queries]

/-- An oracle for `f` that refuses the challenge. -/
def refuse {X Y : Type} [DecidableEq X] (challenge : X) (f : X → Y) (x : X) : Option Y :=
  if x = challenge then none else some (f x)

/-- A perfectly correct KEM, whose coins, keys and ciphertexts are in `T`, and whose secrets are in `K`. -/
structure Kem (T K : Type) where
  generate : T → T × T
  encapsulate : T → T → T × K
  decapsulate : T → T → K
  correct : ∀ g e, decapsulate (generate g).2 (encapsulate (generate g).1 e).1 = (encapsulate (generate g).1 e).2

/-- One honest use of a KEM. -/
structure Run (T K : Type) where
  (publicKey ciphertext : T)
  secret : K
  decapsulate : T → K

/-- Generates a key from the coins `g`, and encapsulates to it with the coins `e`. -/
def Kem.run {T K : Type} (kem : Kem T K) (g e : T) : Run T K :=
  let keys := kem.generate g
  ⟨keys.1, (kem.encapsulate keys.1 e).1, (kem.encapsulate keys.1 e).2, kem.decapsulate keys.2⟩

/-- Sees a public key, a ciphertext, a secret that may be random, and a decapsulation oracle. -/
abbrev KemAdversary (T K : Type) := T → T → K → (T → Option K) → Bool

/-- IND-CCA, with the random secret `u`. -/
def ccaGame {T K : Type} [DecidableEq T] (run : Run T K) (A : KemAdversary T K) (u : K) (real : Bool) : Bool :=
  A run.publicKey run.ciphertext (if real then run.secret else u) (refuse run.ciphertext run.decapsulate)

/-- A function of a key and two more byte strings, as `HKDF-Expand-Label` is of a label and a context. -/
abbrev Prf (B : Type) := B → B × B → B

/-- Names a point, then sees a value there that may be random, and an oracle for all other points. -/
structure PrfAdversary (B : Type) where
  point : B × B
  guess : B → (B × B → Option B) → Bool

/-- Pseudorandomness at one chosen point. Every PRF has it, with at most twice its advantage. -/
def prfGame {B : Type} [DecidableEq B] (f : Prf B) (A : PrfAdversary B) (key u : B) (real : Bool) : Bool :=
  A.guess (if real then f key A.point else u) (refuse A.point (f key))

def collides {X Y : Type} [DecidableEq X] [DecidableEq Y] (hash : X → Y) (pair : X × X) : Bool :=
  pair.1 ≠ pair.2 ∧ hash pair.1 = hash pair.2
