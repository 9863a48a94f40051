-- Reads a buffer's text, for JSON. Text is cut before it is read, so the cost has a bound
-- at any size. Lines are remembered, so a key that scrolls or edits by a line costs one line.

require('ambient.interpreted')()

local api = vim.api

local M = {}

local MAX_REMEMBERED_LINES = 5000
-- Lines are also remembered joined, in runs this long that start at a multiple of it.
local RUN_LINES = 16

---@class ambient.Bound
---@field bytes integer
---@field lines integer

---@class ambient.Memory Whole lines of one buffer, by number.
---@field tick integer The `changedtick` at which they are right.
---@field count integer
---@field raw table<integer, string>
---@field escaped table<integer, string>
---@field runs table<integer, { text: string, bytes: integer }>

---@type table<integer, ambient.Memory>
local memories = {}

--- The inside of a JSON string.
---@param text string
---@return string
function M.escape(text)
  local quoted = vim.json.encode(text)
  return #quoted == #text + 2 and text or quoted:sub(2, -2)
end

--- At most `bytes` of `text`, ending between characters.
---@param text string
---@param bytes integer
---@return string text
---@return boolean cut
function M.clip(text, bytes)
  if #text <= bytes then
    return text, false
  end
  local last = bytes
  while last > math.max(bytes - 3, 0) and bit.band(text:byte(last + 1), 0xC0) == 0x80 do
    last = last - 1
  end
  return text:sub(1, last), true
end

--- The last line up to `last` that starts within `bytes` of line `first`, and the bytes left for it.
---@param buf integer
---@param first integer
---@param last integer
---@param bytes integer
---@return integer line
---@return integer room
function M.reach(buf, first, last, bytes)
  local limit = first < last and api.nvim_buf_get_offset(buf, first - 1) + bytes or 0
  local low, high, probe, room = first, last, last, bytes
  while low < high do
    local left = limit - api.nvim_buf_get_offset(buf, probe - 1)
    if left >= 0 then
      low, room = probe, left
    else
      high = probe - 1
    end
    probe = math.ceil((low + high) / 2)
  end
  return low, room
end

local NO_OPTIONS = {}

--- Some lines as they are. The last has a byte more than fits if it does not fit.
---@param buf integer
---@param first integer
---@param last integer
---@param bytes integer
---@return string[] lines
---@return boolean whole Whether the last one is.
function M.fetch(buf, first, last, bytes)
  local line, room = M.reach(buf, first, last, bytes)
  local lines = api.nvim_buf_get_text(buf, first - 1, 0, line - 1, room + 1, NO_OPTIONS)
  return lines, #lines[#lines] <= room
end

--- Remembers the lines from `first` to the next one that is known.
---@param memory ambient.Memory
---@param buf integer
---@param first integer
---@param last integer
---@param bytes integer
---@return string first_line Only its start, if it is longer than `bytes`.
local function remember(memory, buf, first, last, bytes)
  local through = first
  while through < last and not memory.raw[through + 1] do
    through = through + 1
  end
  local lines, whole = M.fetch(buf, first, through, bytes)
  for i = 1, whole and #lines or #lines - 1 do
    memory.raw[first + i - 1], memory.escaped[first + i - 1] = lines[i], M.escape(lines[i])
  end
  memory.count = memory.count + #lines
  return lines[1]
end

--- The text from one place to another. Lines count from 1, and columns are byte offsets.
---@param buf integer
---@param first integer
---@param from integer
---@param last integer
---@param to integer? The end of the line, by default.
---@param bound ambient.Bound
---@return string[] pieces Together, the inside of a JSON string.
---@return boolean cut
function M.span(buf, first, from, last, to, bound)
  local memory, tick = memories[buf], api.nvim_buf_get_changedtick(buf)
  if not memory or memory.tick ~= tick or memory.count > MAX_REMEMBERED_LINES then
    memory = { tick = tick, count = 0, raw = {}, escaped = {}, runs = {} }
    memories[buf] = memory
  end
  local raw, room, pieces = memory.raw, bound.bytes, {}
  local final = math.min(last, first + bound.lines - 1)

  if from > 0 then
    local stop = math.min(from + room + 1, first == last and to or math.huge)
    local part = raw[first] and raw[first]:sub(from + 1, stop)
      or api.nvim_buf_get_text(buf, first - 1, from, first - 1, stop, NO_OPTIONS)[1]
    if #part >= room or first == final then
      local text, cut = M.clip(part, room)
      return { M.escape(text) }, cut or first < last
    end
    first, room, pieces[1] = first + 1, room - #part - 1, M.escape(part) .. '\\n'
  end

  local line = first
  repeat
    local start, run = line, memory.runs[line]
    local stop = math.min(line - line % RUN_LINES + RUN_LINES, final)
    if run and stop == line + RUN_LINES and run.bytes <= room then
      line, room = stop, room - run.bytes
    else
      local before = room
      while line < stop and #(raw[line] or remember(memory, buf, line, stop, bound.bytes)) < room do
        line, room = line + 1, room - #raw[line] - 1
      end
      local text = line > start and table.concat(memory.escaped, '\\n', start, line - 1) .. '\\n'
        or ''
      run = { text = text, bytes = before - room }
      if line == start + RUN_LINES then
        memory.runs[start] = run
      end
    end
    pieces[#pieces + 1] = run.text
  until line < stop or line == final

  local text = raw[line] or remember(memory, buf, line, line, bound.bytes)
  local tail, cut = M.clip(line == last and to and text:sub(1, to) or text, room)
  pieces[#pieces + 1] = tail == raw[line] and memory.escaped[line] or M.escape(tail)
  return pieces, cut or line < last
end

--- Keeps what an edit has left in place, in `nvim_buf_attach()`'s terms.
---@param buf integer
---@param tick integer
---@param first integer
---@param last integer
---@param new_last integer
function M.changed(buf, tick, first, last, new_last)
  local memory = memories[buf]
  if memory and tick == memory.tick + 1 and last == first + 1 and new_last == last then
    memory.tick, memory.raw[last], memory.escaped[last] = tick, nil, nil
    memory.runs[last - last % RUN_LINES] = nil
  else
    memories[buf] = nil
  end
end

---@param buf integer? Every buffer, by default.
function M.forget(buf)
  if buf then
    memories[buf] = nil
  else
    memories = {}
  end
end

return M
