-- All that was typed and has not reached a session: the draft, what waits, and what is marked "Not sent".
-- It belongs to the workspace and not to a session, so that no switch of session can hide it.

local http = require("front.http")
local lists = require("std.lists")
local pictures = require("panel.pictures")
local secrecy = require("front.secrecy")

local MAX_UNSENT = 200
local MAX_DRAFT_BYTES = 1024 * 1024
---Messages that are put back into the draft bring their pictures, which may be more than one message takes.
local MAX_DRAFT_PICTURES = 32

---@class panel.Message
---@field text string as it was typed
---@field images moonlet.Image[]
---@field pictures? string[] their ids
---@field steered? moonlet.Message as it was given to the running agent
---@field item? panel.Item that says "Not sent"

---@class panel.Drafts
---@field feed panel.Feed
---@field store? panel.DraftStore
---@field draft panel.Message
---@field answer string what is typed in the field of the open question
---@field revision integer of those two, by which a page knows that it has missed a change
---@field waiting panel.Message[] what the agent has not taken yet
---@field taken? panel.Message a prompt on its way from there to the log
---@field unsent panel.Message[]
local Drafts = {}
Drafts.__index = Drafts

---@param first string
---@param second string
---@return string
local function joined(first, second)
  return first .. (first:find("[^\n]$") and second ~= "" and "\n" or "") .. second
end

---@param feed panel.Feed
---@return panel.Drafts
function Drafts.new(feed)
  local self = setmetatable({
    feed = feed,
    draft = { text = "", images = {} },
    answer = "",
    revision = 0,
    waiting = {},
    unsent = {},
  }, Drafts)
  if not moonlet.settings.no_session then
    self.store = require("panel.draft_store").new()
    self.store:inherit(function(messages)
      lists.extend(self.unsent, lists.slice(messages, 2, #messages))
      self:extend(messages[1] or { text = "" })
      return self:save()
    end)
  end
  self:tell_draft()
  self:tell_waiting()
  return self
end

---After a restart the question is gone and nothing waits, so they are stored as they will then be.
---@return boolean is_saved
function Drafts:save()
  local draft = self.draft
  local messages =
    { { text = joined(draft.text, self.answer), images = draft.images, pictures = draft.pictures } }
  lists.extend(lists.extend(lists.extend(messages, self.unsent), { self.taken }), self.waiting)
  return self.store ~= nil and self.store:save(messages)
end

---@param author? string the page that made the change
function Drafts:tell_draft(author)
  self.revision = self.revision + 1
  local draft = {
    text = self.draft.text,
    pictures = self.draft.pictures,
    answer = self.answer,
    revision = self.revision,
    author = author,
  }
  self.feed:set({ draft = draft })
end

function Drafts:tell_waiting()
  local texts = moonlet.json.array()
  for index, message in ipairs(self.waiting) do
    texts[index] = secrecy.hide(message.text)
  end
  self:save()
  self.feed:set({ waiting = texts })
end

---@param fields table of a request
---@return { revision: integer }?, front.Refusal?
function Drafts:replace(fields)
  local images, refusal = pictures.find_all(fields.pictures, MAX_DRAFT_PICTURES)
  local answer, author = fields.answer or "", fields.author or ""
  if type(fields.text) ~= "string" or type(answer) ~= "string" or type(author) ~= "string" then
    return http.refuse(400, '"text", "answer" and "author" must be strings')
  elseif fields.revision ~= self.revision then
    return http.refuse(409, "the draft has changed; send the revision that the state has")
  elseif not images then
    return nil, refusal
  end
  self.draft = { text = fields.text, images = images, pictures = pictures.keep_all(images) }
  self.answer = answer
  self:save()
  self:tell_draft(author)
  return { revision = self.revision }
end

---@param message { text: string, images?: moonlet.Image[] }
function Drafts:extend(message)
  local images = lists.extend(lists.without(self.draft.images, message.images or {}), message.images)
  self.draft = { text = joined(self.draft.text, message.text), images = images }
  self.draft.pictures = pictures.keep_all(images)
end

---Adds to the draft, after what is typed.
---@param message { text: string, images?: moonlet.Image[] }
---@return true?, string?
function Drafts:add(message)
  local picture_count = #self.draft.images + #(message.images or {})
  if #self.draft.text + #message.text > MAX_DRAFT_BYTES or picture_count > MAX_DRAFT_PICTURES then
    return nil, ("the draft would be over its limit of 1 MiB or %d pictures"):format(MAX_DRAFT_PICTURES)
  end
  self:extend(message)
  self:save()
  self:tell_draft()
  return true
end

---Shows those that the feed lacks.
function Drafts:show_unsent()
  while #self.unsent > MAX_UNSENT do
    self.feed:remove(table.remove(self.unsent, 1).item or {})
  end
  for _, message in ipairs(self.unsent) do
    if not (message.item and self.feed:has(message.item)) then
      local item = { kind = "unsent", text = secrecy.hide(message.text), pictures = message.pictures }
      message.item = self.feed:put(item)
    end
  end
end

---What was meant for work that has stopped is shown, not sent.
function Drafts:give_back()
  lists.extend(lists.extend(self.unsent, { self.taken }), self.waiting)
  self.taken, self.waiting = nil, {}
  self:show_unsent()
  self:tell_waiting()
end

---@param fields { id: any, edit: any } with `edit` the message moves to the draft, and else it is discarded
---@return table?, front.Refusal?
function Drafts:withdraw(fields)
  local message = lists.find(self.unsent, function(unsent)
    return unsent.item.id == fields.id
  end)
  if not message then
    return http.refuse(409, 'that message is no longer marked "Not sent"')
  end
  local why = fields.edit == true and select(2, self:add(message))
  if why then
    return http.refuse(413, why .. "; send or shorten it first")
  end
  self.unsent = lists.without(self.unsent, { message })
  self.feed:remove(message.item)
  self:save()
  return {}
end

return Drafts
