"""Every GraphQL document that Balie sends to Shopify. Tests validate each against its schema.

Shopify charges for the most that a query could return, so the `first` arguments are kept small.
Amounts are in the presentment currency, which is the one that the customer paid in.
"""

ORDERS = """
query Orders($search: String, $first: Int!, $items: Int!) {
  orders(query: $search, first: $first, sortKey: CREATED_AT, reverse: true) {
    nodes {
      id name number createdAt cancelledAt email phone
      displayFinancialStatus displayFulfillmentStatus presentmentCurrencyCode
      totalPriceSet { presentmentMoney { amount } }
      totalRefundedSet { presentmentMoney { amount } }
      customer {
        legacyResourceId
        defaultPhoneNumber { phoneNumber }
        defaultEmailAddress { emailAddress }
      }
      shippingAddress { phone countryCodeV2 }
      billingAddress { phone countryCodeV2 }
      fulfillments(first: 10) { status displayStatus deliveredAt }
      lineItems(first: $items) {
        nodes {
          name quantity
          discountedUnitPriceAfterAllDiscountsSet { presentmentMoney { amount } }
        }
        pageInfo { hasNextPage }
      }
    }
  }
}
"""

CUSTOMER_BY_PHONE = """
query CustomerByPhone($phone: String!) {
  customerByIdentifier(identifier: {phoneNumber: $phone}) { legacyResourceId }
}
"""

SHIPMENTS = """
query Shipments($id: ID!) {
  order(id: $id) {
    fulfillments(first: 10) {
      status displayStatus deliveredAt estimatedDeliveryAt
      trackingInfo(first: 5) { company number url }
      events(first: 10, sortKey: HAPPENED_AT, reverse: true) { nodes { happenedAt status message } }
    }
  }
}
"""

PAYMENTS = """
query Payments($id: ID!) {
  order(id: $id) {
    suggestedRefund(suggestFullRefund: true) {
      suggestedTransactions {
        gateway
        maximumRefundableSet { presentmentMoney { amount } }
        parentTransaction { id manualPaymentGateway }
      }
    }
  }
}
"""

_REFUND = """
fragment Paid on Refund {
  id note
  transactions(first: 10) { nodes { status amountSet { presentmentMoney { amount } } } }
}
"""

# The directive is mandatory, although the schema does not say so.
REFUND = f"""
mutation Refund($input: RefundInput!, $key: String!) {{
  refundCreate(input: $input) @idempotent(key: $key) {{
    refund {{ ...Paid }}
    userErrors {{ message }}
  }}
}}
{_REFUND}"""

REFUNDS = f"""
query Refunds($id: ID!) {{
  order(id: $id) {{ refunds {{ ...Paid }} }}
}}
{_REFUND}"""

SCOPES = """
query Scopes {
  currentAppInstallation { accessScopes { handle } }
}
"""
