-- Gathers operations of the line protocol into one line, which the helper serves as one snapshot.

require('ambient.interpreted')()

local helper = require('ambient.helper')

local M = {}

-- Pieces, which go to the pipe in one write with no copy: a selection is tens of kilobytes.
local pending = {} ---@type string[]
local removes = false
local minted = 0

--- An id that has not been used before. Neovim's own numbers get reused.
---@param kind string
---@return string
function M.mint(kind)
  minted = minted + 1
  return kind .. '-' .. minted
end

---@param op string One operation, as JSON.
function M.add(op)
  pending[#pending + 1] = #pending == 0 and '[' or ','
  pending[#pending + 1] = op
end

--- Adds an element, or replaces its own fields.
---@param parent string
---@param id string
---@param fields string The element's other members, as JSON.
---@param text? string[] Its content: pieces of the inside of a JSON string.
function M.set(parent, id, fields, text)
  local ending = text and ',"content":[{"type":"text","text":"' or '}}'
  M.add(
    '{"op":"set","parent":"' .. parent .. '","element":{"id":"' .. id .. '",' .. fields .. ending
  )
  if text then
    for i = 1, #text do
      pending[#pending + 1] = text[i]
    end
    pending[#pending + 1] = '"}]}}'
  end
end

--- Adds an element at a position, or moves it there.
---@param parent string
---@param position integer From 1.
---@param id string
---@param fields string
function M.insert(parent, position, id, fields)
  local op = '{"op":"set","parent":"%s","index":%d,"element":{"id":"%s",%s}}'
  M.add(op:format(parent, position - 1, id, fields))
end

---@param id string
function M.remove(id)
  removes = true
  M.add('{"op":"remove","id":"' .. id .. '"}')
end

--- Makes `have` the same as `want`, with a step for each item that came, went or moved.
---@generic T
---@param have T[]
---@param want T[]
---@param remove fun(item: T)
---@param insert fun(item: T, position: integer) Also moves an item that is there.
function M.reconcile(have, want, remove, insert)
  local wanted = {}
  for _, item in ipairs(want) do
    wanted[item] = true
  end
  for position = #have, 1, -1 do
    if not wanted[have[position]] then
      remove(table.remove(have, position))
    end
  end
  for position, item in ipairs(want) do
    if have[position] ~= item then
      for later = position + 1, #have do
        if have[later] == item then
          table.remove(have, later)
          break
        end
      end
      table.insert(have, position, item)
      insert(item, position)
    end
  end
end

--- Drops what is gathered, and starts again from an empty tree.
function M.clear_tree()
  pending = {}
  M.add('{"op":"publish","root":{"id":"app","role":"Application"}}')
end

---@return boolean
function M.is_empty()
  return #pending == 0
end

--- Whether the batch removes an element.
---@return boolean
function M.removes()
  return removes
end

function M.send()
  if #pending > 0 then
    pending[#pending + 1] = ']\n'
    helper.send(pending)
    -- Emptied and not replaced, as a new table would have to grow again on each key.
    for i = #pending, 1, -1 do
      pending[i] = nil
    end
    removes = false
  end
end

return M
