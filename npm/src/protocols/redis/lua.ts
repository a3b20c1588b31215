// The Lua that puts keys on the virtual clock. expiry.ts has the scheme.

/** It takes the three last arguments, which `Expiry` adds. */
const clock = `
local origin = tonumber(table.remove(ARGV))
local now = tonumber(table.remove(ARGV))
local far = tonumber(table.remove(ARGV))
local function whole(number) return string.format('%.0f', number) end`;

/** How far apart the stored times of two searches are. It is also later than any real time. */
export const band = 1e13;

/** Shadows `redis` with one whose commands set and tell times on the virtual clock. */
const shim = `
local redis = (function(real)
  ${clock}
  local units = {ex = 1000, px = 1, exat = 1000, pxat = 1}
  local function stored(unit, amount)
    local due = tonumber(amount) * units[unit] + (#unit == 2 and now or -origin)
    return due <= now and '1' or whole(far + math.min(due, ${band - 1}))
  end
  local function integer(word) return tonumber(word) and tonumber(word) % 1 == 0 end
  local function positive(word) return integer(word) and tonumber(word) > 0 end
  local setters = {expire = 'ex', pexpire = 'px', expireat = 'exat', pexpireat = 'pxat'}
  local getters = {ttl = 'ex', pttl = 'px', expiretime = 'exat', pexpiretime = 'pxat'}
  local function virtual(call)
    return function(...)
      local words = {...}
      local name = tostring(words[1]):lower()
      if setters[name] and integer(words[3]) then
        words[1], words[3] = 'pexpireat', stored(setters[name], words[3])
      elseif (name == 'setex' or name == 'psetex') and #words == 4 and positive(words[3]) then
        words = {'set', words[2], words[4], 'pxat', stored(name == 'setex' and 'ex' or 'px', words[3])}
      elseif name == 'set' or name == 'getex' then
        for at = (name == 'set' and 4 or 3), #words - 1 do
          local unit = tostring(words[at]):lower()
          if units[unit] and positive(words[at + 1]) then words[at], words[at + 1] = 'pxat', stored(unit, words[at + 1]) end
        end
      elseif getters[name] and #words == 2 and real.call('pexpiretime', words[2]) > far then
        local unit = getters[name]
        local due = real.call('pexpiretime', words[2]) - far + (#unit == 2 and -now or origin)
        return math.floor(due / units[unit] + 0.5)
      elseif name == 'time' then
        return {whole(math.floor((origin + now) / 1000)), whole((origin + now) % 1000 * 1000)}
      end
      return call(unpack(words))
    end
  end
  return setmetatable({call = virtual(real.call), pcall = virtual(real.pcall)}, {__index = real})
end)(redis)
local server = redis;`.replace(/\s+/g, " "); // on one line, so that a script's errors have their own line numbers

export const withShim = (script: string) => script.replace(/^(#!.*\n)?/, (shebang) => shebang + shim);

/** Runs the command in its arguments. */
export const runCommand = withShim("return redis.pcall(unpack(ARGV))");

/**
 * Deletes the keys that are due, and puts those with a real time to live on the virtual clock, rounded up to ARGV[1].
 * With ARGV[2], it looks for this search's keys in the whole database. Gives the next time due, and the keys found.
 */
export const sweep = `${clock}
local keys, found, soonest, grain = {}, {}, -1, tonumber(ARGV[1])
local function ours(key) local due = redis.call('pexpiretime', key) - far return due >= 0 and due < ${band} and due end
for _, key in ipairs(KEYS) do
  local time = redis.call('pexpiretime', key)
  if time > 0 and time < ${band} then
    redis.call('pexpireat', key, whole(far + now + math.ceil(redis.call('pttl', key) / grain) * grain))
  end
  table.insert(keys, key)
end
for _, key in ipairs(ARGV[2] and redis.call('keys', '*') or {}) do
  if ours(key) then table.insert(keys, key) table.insert(found, key) end
end
for _, key in ipairs(keys) do
  local due = ours(key)
  if due and due <= now then redis.call('del', key)
  elseif due and (soonest < 0 or due < soonest) then soonest = due end
end
return {soonest, found}`;

/** Gives keys the rest of their time to live in real time. */
export const restore = `${clock}
for _, key in ipairs(KEYS) do
  local due = redis.call('pexpiretime', key) - far
  if due >= 0 and due < ${band} then redis.call('pexpire', key, whole(due - now)) end
end`;
